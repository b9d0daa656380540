// An actor that accepts connections, and makes an actor for each.
//
//   absl::StatusOr<Listening> server = Listen<Echo>(runtime, "127.0.0.1:7000");
//
// Within a supervision tree, where each start binds anew:
//
//   Supervise<Listener<Session>>(":7000", ListenOptions{}, arguments...);
//
// The connections are its children, and take the loops in turn. Each is built
// from copies of the arguments. One that fails costs only itself. A drain stops
// accepting, and then drains them all at once.

#ifndef PINWHEEL_NET_LISTENER_H_
#define PINWHEEL_NET_LISTENER_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/actors/runtime.h"
#include "pinwheel/net/acceptor.h"
#include "pinwheel/net/connection.h"

namespace pinwheel {

struct GetAddress {
  using Reply = SocketAddress;
};
struct CountConnections {
  using Reply = size_t;
};
struct ListenerProtocol : Protocol<GetAddress, CountConnections> {};

namespace internal {

class ListenerBase : public Actor<ListenerProtocol> {
 public:
  absl::Status OnBaseStart();
  void OnBaseDrain() { acceptor_.reset(); }
  absl::StatusOr<SocketAddress> On(GetAddress) const;
  absl::StatusOr<size_t> On(CountConnections) const;

 protected:
  using SpawnConnection =
      absl::AnyInvocable<void(Socket, const StreamOptions&)>;

  ListenerBase(absl::StatusOr<ListeningSocket> socket, SpawnConnection spawn)
      : socket_(std::move(socket)), spawn_(std::move(spawn)) {}

  const auto& stream_options() const { return stream_options_; }

 private:
  std::shared_ptr<const StreamOptions> stream_options_;
  absl::StatusOr<ListeningSocket> socket_;
  SpawnConnection spawn_;
  std::optional<Acceptor> acceptor_;
};

}  // namespace internal

// `A` derives from Connection.
template <typename A>
class Listener : public internal::ListenerBase {
 public:
  // An error in place of the socket is a failure to start.
  template <typename... Args>
  explicit Listener(absl::StatusOr<ListeningSocket> socket, Args... args)
      : ListenerBase(
            std::move(socket),
            [this, args...](Socket client, const StreamOptions& /*options*/) {
              Spawn<Attached<A>>({.loop = kAnyLoop}, std::move(client),
                                 stream_options(), args...);
            }) {}
  template <typename... Args>
  Listener(const std::string& address, const ListenOptions& options,
           Args... args)
      : Listener(ListeningSocket::Bind(address, options,
                                       EventLoop::Here().platform()),
                 std::move(args)...) {}
};

struct Listening {
  Ref<ListenerProtocol> listener;
  SocketAddress address;
};

// Binds at once, on the calling thread, and spawns a top-level Listener. See
// ListeningSocket::Bind for the forms of `address`.
template <typename A, typename... Args>
absl::StatusOr<Listening> Listen(Runtime& runtime, std::string_view address,
                                 const ListenOptions& options = {},
                                 Args... args) {
  absl::StatusOr<ListeningSocket> socket =
      ListeningSocket::Bind(address, options, runtime.loop(0).platform());
  if (!socket.ok()) return socket.status();
  const SocketAddress bound = socket->address();
  return Listening{
      runtime.Spawn<Listener<A>>(std::move(socket), std::move(args)...), bound};
}

}  // namespace pinwheel

#endif  // PINWHEEL_NET_LISTENER_H_
