// A connection actor that makes its own connection.
//
//   Ref<Feed> feed = Spawn<Client<FeedActor>>(
//       "localhost:9000", ClientOptions{.reconnect = Backoff{}}, arguments...);
//
// It takes mail from the start. What it writes while it is not connected is
// sent once it is.

#ifndef PINWHEEL_NET_CLIENT_H_
#define PINWHEEL_NET_CLIENT_H_

#include <optional>
#include <string>
#include <utility>

#include "pinwheel/loop/timer.h"
#include "pinwheel/net/connection.h"
#include "pinwheel/net/dialer.h"

namespace pinwheel {

struct ClientOptions {
  DialOptions dial = {};
  // Without this, the actor stops when its connection has closed, and fails if
  // that was by an error. With it, the same actor connects again until it calls
  // Close or is drained: OnOpen and OnClosed come once for each connection, and
  // attempts that fail are logged.
  std::optional<Backoff> reconnect = {};
};

namespace internal {

// Dials for a Client, and again after each connection if it is to reconnect.
class Redialer {
 public:
  Redialer(ConnectionBase& actor, std::string address, ClientOptions options);

  // After a connection has closed. Returns false if no other is to follow.
  bool Redial();
  void Stop();

 private:
  void Dial();
  void OnOutcome(absl::StatusOr<Socket> socket);
  void DialLater();

  ConnectionBase& actor_;
  const std::string address_;
  ClientOptions options_;
  Dialer dialer_;
  Timer delay_;
  int failures_ = 0;
  std::optional<TimePoint> connected_at_;
};

}  // namespace internal

template <typename A>
class Client final : public internal::ConnectionWithHooks<A> {
 public:
  template <typename... Args>
  Client(std::string address, ClientOptions options, Args&&... args)
      : internal::ConnectionWithHooks<A>(/*outgoing=*/true,
                                         std::forward<Args>(args)...),
        fresh_codec_(ConnectionWithHooks::own_codec()),
        redialer_(ConnectionWithHooks::base(), std::move(address),
                  std::move(options)) {}

 private:
  using ConnectionWithHooks = internal::ConnectionWithHooks<A>;

  void StopDialing() override { redialer_.Stop(); }
  bool DialAgain() override {
    ConnectionWithHooks::own_codec() = fresh_codec_;
    return redialer_.Redial();
  }

  const typename A::CodecType fresh_codec_;
  internal::Redialer redialer_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_CLIENT_H_
