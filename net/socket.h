// A connected socket that no Stream has opened yet, and the kernel's options
// for such a socket. An Acceptor or a Dialer makes it, and it can be moved to
// any loop.

#ifndef PINWHEEL_NET_SOCKET_H_
#define PINWHEEL_NET_SOCKET_H_

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/descriptor.h"

namespace pinwheel {

struct Socket {
  Descriptor descriptor;
  // Whether this side dialled, and if so the host name or IP address that it
  // dialled.
  bool outgoing = false;
  std::string host;
  // Counts against a listener's connection limit while it is held.
  std::shared_ptr<void> permit;
};

struct SocketOptions {
  // TCP_NODELAY. A Stream gathers small writes itself.
  bool no_delay = true;
  // How long the connection may be idle before TCP starts sending keep-alive
  // probes. kForever turns the probes off.
  Duration keep_alive = std::chrono::seconds(60);
  // The kernel's buffer sizes. Zero lets it tune them.
  int send_buffer = 0;
  int receive_buffer = 0;
};

// `family` is the socket's address family. Accepted TCP sockets inherit the
// options of their listener.
absl::Status SetSocketOptions(const Descriptor& socket, int family,
                              const SocketOptions& options);

namespace internal {

// Sets an option whose value is an int. Returns zero or a negated errno.
int SetOption(const Descriptor& socket, int level, int name, int value);

// Converts the result of a Platform call, which is a negated errno on failure,
// to a status.
absl::Status SocketStatus(ssize_t result);

// The same error, with "`context`: " ahead of its message.
absl::Status WithContext(const absl::Status& status,
                         const std::string& context);

}  // namespace internal
}  // namespace pinwheel

#endif  // PINWHEEL_NET_SOCKET_H_
