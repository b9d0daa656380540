#include "pinwheel/net/address.h"

#include <algorithm>
#include <cerrno>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "pinwheel/net/socket.h"

namespace pinwheel {
namespace {

constexpr char kUnixScheme[] = "unix:";
constexpr size_t kLongestName = 253;
constexpr size_t kLongestLabel = 63;
constexpr size_t kLongestQuote = 300;

absl::Status CheckName(std::string name) {
  if (name.ends_with('.')) name.pop_back();
  if (name.size() > kLongestName) {
    return absl::InvalidArgumentError("the host name is too long");
  }
  const std::vector<std::string> labels = absl::StrSplit(name, '.');
  for (const std::string& label : labels) {
    if (label.empty() || label.size() > kLongestLabel) {
      return absl::InvalidArgumentError(
          "each part of a host name needs 1 to 63 characters");
    }
    if (!std::ranges::all_of(label, [](char c) {
          return absl::ascii_isalnum(c) || c == '-' || c == '_';
        })) {
      return absl::InvalidArgumentError(
          "a host name has only letters, digits, dots, hyphens and "
          "underscores");
    }
  }
  if (std::ranges::all_of(labels.back(), absl::ascii_isdigit)) {
    return absl::InvalidArgumentError(
        "an IPv4 address is four numbers from 0 to 255");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Address> Address::Parse(std::string_view text) {
  std::string trimmed(text);
  absl::StripAsciiWhitespace(&trimmed);
  Address address;
  const absl::Status status = address.Read(trimmed);
  if (status.ok()) return address;
  return internal::WithContext(
      status,
      absl::StrCat("bad address \"",
                   absl::CEscape(trimmed.substr(0, kLongestQuote)), "\""));
}

absl::Status Address::Read(std::string_view text) {
  if (absl::StartsWithIgnoreCase({text.data(), text.size()}, kUnixScheme)) {
    host_ = text.substr(sizeof(kUnixScheme) - 1);
    absl::StatusOr<SocketAddress> path = SocketAddress::FromPath(host_);
    if (path.ok()) known_ = {*path};
    return path.status();
  }
  if (text.find("://") != std::string_view::npos) {
    return absl::InvalidArgumentError("write host:port, not a URL");
  }
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.ends_with(']')) {
    return absl::InvalidArgumentError("it has no port; write host:port");
  }
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data() + colon + 1, end, port_);
  if (parsed.ec != std::errc() || parsed.ptr != end) {
    return absl::InvalidArgumentError(
        "the port must be a number from 0 to 65535");
  }
  const std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  return ReadHost(bracketed ? host.substr(1, host.size() - 2) : host,
                  bracketed);
}

absl::Status Address::ReadHost(std::string_view host, bool bracketed) {
  host_ = host;
  absl::AsciiStrToLower(&host_);
  if (absl::StrContains(host_, ':') != bracketed) {
    return absl::InvalidArgumentError(
        "brackets go round an IPv6 address and nothing else, as in [::1]:80");
  }
  const absl::StatusOr<SocketAddress> ip = SocketAddress::FromIp(host_, port_);
  if (ip.ok()) {
    known_ = {*ip};
  } else if (bracketed) {
    return ip.status();
  } else if (host_.empty() || host_ == "localhost" || host_ == "localhost.") {
    known_ = {SocketAddress::Loopback(port_),
              *SocketAddress::FromIp("::1", port_)};
  } else {
    return CheckName(host_);
  }
  return absl::OkStatus();
}

std::string Address::ToString() const {
  if (known_.size() == 1) return known_.front().ToString();
  return absl::StrCat(host_, ":", port_);
}

absl::Status internal::BindTo(
    std::string_view text,
    absl::FunctionRef<absl::Status(const SocketAddress&)> bind) {
  const absl::StatusOr<Address> address = Address::Parse(text);
  if (!address.ok()) return address.status();
  absl::Status status;
  if (address->host().empty()) {
    status = bind(*SocketAddress::FromIp("::", address->port()));
    if (status == SocketStatus(-EAFNOSUPPORT)) {
      status = bind(*SocketAddress::FromIp("0.0.0.0", address->port()));
    }
  } else if (address->known().empty()) {
    status = absl::InvalidArgumentError("a local address must be numeric");
  } else {
    status = bind(address->known().front());
  }
  return WithContext(status, "cannot listen on " + address->ToString());
}

}  // namespace pinwheel
