// Looks up host names with c-ares, on the loop's selector.
//
//   absl::StatusOr<Socket> socket =
//       co_await Dial("example.org:443", {.resolver = DnsResolver()});
//
//   absl::StatusOr<std::vector<SocketAddress>> found =
//       co_await Resolve("example.org", 443);
//
// Each look-up reads the hosts file and resolv.conf afresh, and asks for both
// address families. Nothing is cached.

#ifndef PINWHEEL_NET_DNS_H_
#define PINWHEEL_NET_DNS_H_

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/net/dialer.h"

namespace pinwheel {

struct DnsOptions {
  // Numeric, as "10.0.0.2", "10.0.0.2:5353" or "[::1]:53". They replace the
  // servers and the search domains of resolv.conf.
  std::vector<std::string> servers = {};
  // The wait for the first answer. It doubles in each round over the servers.
  Duration timeout = std::chrono::seconds(1);
  int rounds = 3;
};

// The resolver lists IPv6 addresses first. It fails with kNotFound if the name
// does not exist or has no address, and with kDeadlineExceeded if no server
// answers in time.
Resolver DnsResolver(DnsOptions options = {});

Task<absl::StatusOr<std::vector<SocketAddress>>> Resolve(
    std::string host, uint16_t port, Resolver resolver = DnsResolver());

}  // namespace pinwheel

#endif  // PINWHEEL_NET_DNS_H_
