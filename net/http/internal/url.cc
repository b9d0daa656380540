#include "pinwheel/net/http/internal/url.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "pinwheel/net/address.h"
#include "pinwheel/net/http/internal/text.h"

namespace pinwheel::internal::http {

absl::StatusOr<Url> Url::Parse(std::string_view text) {
  const auto refuse = [text](const std::string& cause) {
    return absl::InvalidArgumentError("bad URL " + Quote(text) + ": " + cause);
  };
  std::string_view rest = Trim(text);
  if (std::ranges::any_of(rest, absl::ascii_iscntrl)) {
    return refuse("it holds a line break or another control character");
  }
  rest = TakeUntil(rest, '#');

  Url url;
  const std::string scheme =
      absl::AsciiStrToLower(std::string(TakeUntil(rest, ':')));
  url.secure = scheme == "https" || scheme == "wss";
  if ((!url.secure && scheme != "http" && scheme != "ws") ||
      !rest.starts_with("//")) {
    return refuse("it must begin with http://, https://, ws:// or wss://");
  }
  rest.remove_prefix(2);
  url.authority = rest.substr(0, rest.find_first_of("/?"));
  rest.remove_prefix(url.authority.size());
  if (absl::StrContains(url.authority, '@')) {
    // This message does not quote the URL, which may contain a password.
    return absl::InvalidArgumentError(
        "bad URL: a user name or password goes in an Authorization header");
  }
  if (absl::StrContains(url.authority, ' ')) {
    return refuse("it has a space in or beside the host");
  }
  const bool has_port =
      absl::StrContains(url.authority, ':') && !url.authority.ends_with(']');
  const char* const default_port = url.secure ? ":443" : ":80";
  const absl::StatusOr<Address> address =
      Address::Parse(url.authority + (has_port ? "" : default_port));
  if (!address.ok()) return refuse(std::string(address.status().message()));
  // Address takes "unix:80" for the path of a socket.
  if (address->host().empty() || address->port() == 0) {
    return refuse("it names no host and port");
  }
  url.address = address->ToString();
  url.target = rest.starts_with('/') ? "" : "/";
  url.target += PercentEncode(
      rest, [](unsigned char c) { return absl::ascii_isgraph(c); });
  return url;
}

}  // namespace pinwheel::internal::http
