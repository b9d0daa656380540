#include "pinwheel/loop/socket_address.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/un.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace pinwheel {

template <typename T>
SocketAddress SocketAddress::Of(const T& address) {
  return {reinterpret_cast<const sockaddr*>(&address), sizeof(address)};
}

template <typename T>
const T& SocketAddress::As() const {
  return reinterpret_cast<const T&>(storage_);
}

SocketAddress::SocketAddress(const sockaddr* address, socklen_t size)
    : size_(std::min<socklen_t>(size, sizeof(storage_))) {
  std::memcpy(&storage_, address, size_);
}

SocketAddress SocketAddress::Loopback(uint16_t port) {
  return Of(sockaddr_in{.sin_family = AF_INET,
                        .sin_port = htons(port),
                        .sin_addr = {htonl(INADDR_LOOPBACK)}});
}

absl::StatusOr<SocketAddress> SocketAddress::FromIp(std::string_view ip,
                                                    uint16_t port) {
  const std::string text(ip);
  if (text.find('\0') == std::string::npos) {
    sockaddr_in v4 = {.sin_family = AF_INET, .sin_port = htons(port)};
    if (inet_pton(AF_INET, text.c_str(), &v4.sin_addr) == 1) return Of(v4);
    sockaddr_in6 v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    if (inet_pton(AF_INET6, text.c_str(), &v6.sin6_addr) == 1) return Of(v6);
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "\"", absl::CEscape(text), "\" is not an IPv4 or IPv6 address"));
}

absl::StatusOr<SocketAddress> SocketAddress::FromPath(std::string_view path) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof(address.sun_path) ||
      path.find('\0') != std::string_view::npos) {
    return absl::InvalidArgumentError(absl::StrCat(
        "\"", absl::CEscape(std::string(path)),
        "\" is not a socket path: it needs 1 to 107 bytes, and no NUL"));
  }
  path.copy(address.sun_path, path.size());
  return Of(address);
}

uint16_t SocketAddress::port() const {
  if (family() == AF_INET) return ntohs(As<sockaddr_in>().sin_port);
  if (family() == AF_INET6) return ntohs(As<sockaddr_in6>().sin6_port);
  return 0;
}

std::string SocketAddress::host() const {
  char text[INET6_ADDRSTRLEN] = "";
  if (family() == AF_INET) {
    inet_ntop(AF_INET, &As<sockaddr_in>().sin_addr, text, sizeof(text));
  } else if (family() == AF_INET6) {
    inet_ntop(AF_INET6, &As<sockaddr_in6>().sin6_addr, text, sizeof(text));
  } else if (family() == AF_UNIX) {
    const auto& path = As<sockaddr_un>().sun_path;
    return {path, strnlen(path, sizeof(path))};
  }
  return text;
}

std::string SocketAddress::ToString() const {
  if (family() == AF_INET) return absl::StrCat(host(), ":", port());
  if (family() == AF_INET6) return absl::StrCat("[", host(), "]:", port());
  return family() == AF_UNIX ? "unix:" + host() : "(no address)";
}

bool SocketAddress::operator==(const SocketAddress& other) const {
  return std::memcmp(&storage_, &other.storage_, sizeof(storage_)) == 0;
}

}  // namespace pinwheel
