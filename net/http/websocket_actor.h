// An actor that owns one WebSocket.
//
//   class Echo : public pinwheel::WebSocketActor<> {
//    public:
//     void OnMessage(WebSocketMessage message) {
//       socket().Send(message).IgnoreError();
//     }
//   };
//
//   routes.Get("/echo", [](const HttpRequest& request) {
//     return AcceptWebSocket<Echo>(request);
//   });
//
// OnMessage is a turn, and returns as a handler of a one-way message does. The
// peer is held back while the actor is busy, and while actors that it sends to
// are congested. The actor stops when the socket has closed, and the other way
// round.

#ifndef PINWHEEL_NET_HTTP_WEBSOCKET_ACTOR_H_
#define PINWHEEL_NET_HTTP_WEBSOCKET_ACTOR_H_

#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/net/http/websocket.h"

namespace pinwheel {
namespace internal::http {

// Makes children of the actor whose code is running.
class CurrentActor : public Spawner<CurrentActor> {
 public:
  CurrentActor();

  RuntimeCore& core() const { return core_; }
  ActorId spawner_id() const { return id_; }

 private:
  RuntimeCore& core_;
  ActorId id_;
};

}  // namespace internal::http

template <typename A>
class AttachedWebSocket;

// `P` is the protocol of the actor's mail.
template <typename P = Protocol<>>
class WebSocketActor : public Actor<P> {
 public:
  // Hide it with your own. It is a turn that comes when the socket has closed,
  // with what WebSocket::Receive gives then.
  void OnClosed(const absl::Status& /*status*/) {}

 protected:
  // From OnStart on.
  WebSocket& socket() { return *socket_; }

 private:
  template <typename A>
  friend class AttachedWebSocket;

  std::optional<WebSocket> socket_;
};

// Joins an actor's class to a socket of the same loop, such as a client's.
//
//   Spawn<AttachedWebSocket<Feed>>(std::move(socket), arguments...);
template <typename A>
class AttachedWebSocket final : public A {
 public:
  template <typename... Args>
  explicit AttachedWebSocket(WebSocket socket, Args... args)
      : A(std::move(args)...) {
    Base::socket_ = std::move(socket);
    ReceiveWhenReady();
  }

 private:
  using Base = WebSocketActor<typename A::ProtocolType>;

  void ReceiveWhenReady() {
    ActorBase::WhenUncongested(
        [this] { ActorBase::Start([this] { return ReceiveOne(); }); });
  }

  Task<> ReceiveOne() {
    absl::StatusOr<WebSocketMessage> next = co_await Base::socket_->Receive();
    if (next.ok()) {
      ActorBase::RunInTurn([this, message = *std::move(next)]() mutable {
        return A::OnMessage(std::move(message));
      });
      ReceiveWhenReady();
    } else {
      ActorBase::RunInTurn(
          [this, status = next.status()] { return A::OnClosed(status); });
      ActorBase::RunInTurn([this] { ActorBase::Stop(); });
    }
  }
};

// Reports name the user's class, and not its wrapper.
template <typename A>
inline constexpr internal::ActorClass
    internal::kActorClass<AttachedWebSocket<A>> = [] {
      ActorClass type = MakeActorClass<AttachedWebSocket<A>>();
      type.name = mailbox::TypeName<A>();
      return type;
    }();

// As AcceptWebSocket in websocket.h, with an `A` for the session. That is built
// from `args`, as a child of the HTTP connection.
template <typename A, typename... Args>
HttpResponse AcceptWebSocket(const HttpRequest& request,
                             const WebSocketOptions& options = {},
                             Args... args) {
  auto session = [... args =
                      std::move(args)](WebSocket& socket) mutable -> Task<> {
    const AnyRef actor =
        internal::http::CurrentActor().Spawn<AttachedWebSocket<A>>(
            std::move(socket), std::move(args)...);
    (co_await actor.Stopped()).IgnoreError();
  };
  return AcceptWebSocket(request, std::move(session), options);
}

}  // namespace pinwheel

#endif  // PINWHEEL_NET_HTTP_WEBSOCKET_ACTOR_H_
