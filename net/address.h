// Addresses as people write them: "host:80", "10.0.0.1:80", "[::1]:80", ":80"
// and "unix:/run/service".
//
//   absl::StatusOr<Address> address = Address::Parse("example.org:443");

#ifndef PINWHEEL_NET_ADDRESS_H_
#define PINWHEEL_NET_ADDRESS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "pinwheel/loop/socket_address.h"

namespace pinwheel {

class Address {
 public:
  // Surrounding white space and the letter case of a name do not matter. An
  // error quotes the text and says what is wrong with it.
  static absl::StatusOr<Address> Parse(std::string_view text);

  // A host name in lower case, an IP address without brackets, or the path of a
  // Unix socket. It is empty for an address such as ":80".
  const std::string& host() const { return host_; }
  uint16_t port() const { return port_; }
  std::string ToString() const;

  // The socket addresses that are known without a DNS look-up: one for an IP
  // address or a path, and both loopback addresses for "localhost" or an empty
  // host. It is empty for any other host name.
  const std::vector<SocketAddress>& known() const { return known_; }

 private:
  Address() = default;

  absl::Status Read(std::string_view text);
  absl::Status ReadHost(std::string_view host, bool bracketed);

  std::string host_;
  uint16_t port_ = 0;
  std::vector<SocketAddress> known_;
};

namespace internal {

// Calls `bind` with the local address that `text` names. With no host that is
// every interface: over IPv6, or over IPv4 on a system that lacks IPv6.
absl::Status BindTo(std::string_view text,
                    absl::FunctionRef<absl::Status(const SocketAddress&)> bind);

}  // namespace internal
}  // namespace pinwheel

#endif  // PINWHEEL_NET_ADDRESS_H_
