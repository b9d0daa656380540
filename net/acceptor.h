// Accepts TCP or Unix connections on a loop. It needs no actor.
//
//   absl::StatusOr<ListeningSocket> socket = ListeningSocket::Bind(":8080");
//   Acceptor acceptor(loop, *std::move(socket), [](Socket client) { ... });

#ifndef PINWHEEL_NET_ACCEPTOR_H_
#define PINWHEEL_NET_ACCEPTOR_H_

#include <cstddef>
#include <memory>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "pinwheel/loop/channel.h"
#include "pinwheel/loop/timer.h"
#include "pinwheel/net/socket.h"
#include "pinwheel/net/stream_options.h"

namespace pinwheel {

struct ListenOptions {
  // The acceptor does not use these. They are for the code that opens a Stream
  // on each accepted socket.
  StreamOptions stream = {};
  SocketOptions socket = {};
  // At the limit, further clients wait in the backlog.
  size_t max_connections = 1'000'000;
  // The system lowers this to net.core.somaxconn.
  int backlog = 65535;
  // Lets several sockets share the port (SO_REUSEPORT).
  bool reuse_port = false;
};

// A socket that is bound and listening. Any thread may make and move one.
class ListeningSocket {
 public:
  // `address` is numeric, "localhost:80", "unix:/path", or ":80" for every
  // interface over both IPv4 and IPv6. Port 0 picks a free one. The file of a
  // Unix socket on which nothing listens any more is replaced.
  static absl::StatusOr<ListeningSocket> Bind(
      std::string_view address, const ListenOptions& options = {},
      Platform& platform = Platform::System());

  const SocketAddress& address() const { return address_; }
  const ListenOptions& options() const { return options_; }

 private:
  friend class Acceptor;

  ListeningSocket() = default;
  absl::Status Open(const SocketAddress& address, const ListenOptions& options,
                    Platform& platform);

  Descriptor descriptor_;
  SocketAddress address_;
  ListenOptions options_;
};

// If the process runs out of descriptors, the acceptor logs a warning, pauses
// and tries again. Destroying it closes the listening socket, but leaves
// accepted connections open.
class Acceptor final : IoHandler, TimerBase {
 public:
  // The callback may destroy the acceptor. If it throws, the exception is
  // logged and only that connection is dropped.
  using Callback = absl::AnyInvocable<void(Socket)>;

  Acceptor(EventLoop& loop, ListeningSocket socket, Callback callback);
  ~Acceptor();

  const SocketAddress& address() const { return address_; }
  // Accepted sockets, on any loop, that have not been closed.
  size_t connections() const;

 private:
  struct Shared;
  class Permit;

  void OnReadable() override;
  void OnTimer() override;
  void PauseAfter(const absl::Status& failure);

  Channel channel_;
  SocketAddress address_;
  std::shared_ptr<Shared> shared_;
  bool failing_ = false;
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_ACCEPTOR_H_
