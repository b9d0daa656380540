// A numeric IPv4 or IPv6 address with a port, or the path of a Unix socket.
//
//   SocketAddress local = SocketAddress::Loopback(8080);
//   absl::StatusOr<SocketAddress> any = SocketAddress::FromIp("::", 8080);

#ifndef PINWHEEL_LOOP_SOCKET_ADDRESS_H_
#define PINWHEEL_LOOP_SOCKET_ADDRESS_H_

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace pinwheel {

class SocketAddress {
 public:
  // An address of family AF_UNSPEC.
  SocketAddress() = default;
  SocketAddress(const sockaddr* address, socklen_t size);

  static SocketAddress Loopback(uint16_t port);
  // `ip` is a numeric address, with no brackets.
  static absl::StatusOr<SocketAddress> FromIp(std::string_view ip,
                                              uint16_t port);
  static absl::StatusOr<SocketAddress> FromPath(std::string_view path);

  int family() const { return storage_.ss_family; }
  // Zero for a Unix socket.
  uint16_t port() const;
  // The numeric address without its port, or the path.
  std::string host() const;
  // "127.0.0.1:80", "[::1]:80" or "unix:/run/service".
  std::string ToString() const;

  const sockaddr* data() const {
    return reinterpret_cast<const sockaddr*>(&storage_);
  }
  socklen_t size() const { return size_; }

  bool operator==(const SocketAddress& other) const;

 private:
  template <typename T>
  static SocketAddress Of(const T& address);
  template <typename T>
  const T& As() const;

  sockaddr_storage storage_ = {};
  socklen_t size_ = 0;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_SOCKET_ADDRESS_H_
