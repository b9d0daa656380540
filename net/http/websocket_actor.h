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
#include <tuple>
#include <utility>

#include "absl/status/status.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/actors/input_source.h"
#include "pinwheel/net/http/websocket.h"

namespace pinwheel {

template <typename A>
class AttachedWebSocket;

// `P` is the protocol of the actor's mail.
template <typename P = Protocol<>>
class WebSocketActor : public Actor<P> {
 public:
  // A hook, as actors/hooks.h describes. It is a turn that comes when the
  // socket has closed, with what WebSocket::Receive gives then.
  void OnClosed(const absl::Status& /*status*/) {}

 protected:
  // From OnStart on.
  WebSocket& socket() { return *socket_; }

 private:
  template <typename A>
  friend class AttachedWebSocket;

  // Makes the class abstract, so that it cannot be spawned without a socket.
  virtual void RequireAttachment() = 0;

  std::optional<WebSocket> socket_;
};

// Joins an actor's class to a socket of the same loop, such as a client's.
//
//   Spawn<AttachedWebSocket<Feed>>(std::move(socket), arguments...);
template <typename A>
class AttachedWebSocket final : public A {
  static_assert(
      requires(A& actor, WebSocketMessage&& message) {
        { actor.OnMessage(std::move(message)) } -> HookResult;
      },
      "OnMessage must be public, take a WebSocketMessage, and return void, "
      "absl::Status or a Task of one");
  static_assert(
      requires(A& actor, const absl::Status& status) {
        { actor.OnClosed(status) } -> HookResult;
      },
      "OnClosed must be public, take an absl::Status, and return void, "
      "absl::Status or a Task of one");

 public:
  using ReportedAs = A;

  template <typename... Args>
  explicit AttachedWebSocket(WebSocket socket, Args... args)
      : A(std::move(args)...) {
    Base::socket_ = std::move(socket);
    input_.ResumeLater();
  }

 private:
  using Base = WebSocketActor<typename A::ProtocolType>;

  // Each resumption receives one message. A drain does not wait for that task,
  // since the peer may never send.
  class Input final : public InputSource {
   public:
    explicit Input(AttachedWebSocket& actor)
        : InputSource(actor.Base::self(), {.drain_waits_for_tasks = false}),
          actor_(actor) {}

   private:
    void ResumeInput() override {
      actor_.ActorBase::Start([this] { return actor_.ReceiveOne(); });
    }

    AttachedWebSocket& actor_;
  };

  void RequireAttachment() override {}

  Task<> ReceiveOne() {
    absl::StatusOr<WebSocketMessage> next = co_await Base::socket_->Receive();
    if (next.ok()) {
      input_.Enqueue([this, message = *std::move(next)]() mutable {
        return A::OnMessage(std::move(message));
      });
      input_.ResumeLater();
    } else {
      ActorBase::RunInTurn(
          [this, status = next.status()] { return A::OnClosed(status); });
      ActorBase::RunInTurn([this] { ActorBase::Stop(); });
    }
  }

  Input input_{*this};
};

// As AcceptWebSocket in websocket.h, with an `A` for the session. That is built
// from `args`, as a child of the HTTP connection.
template <typename A, typename... Args>
HttpResponse AcceptWebSocket(const HttpRequest& request,
                             const WebSocketOptions& options = {},
                             Args... args) {
  auto session = [... args =
                      std::move(args)](WebSocket& socket) mutable -> Task<> {
    const AnyRef actor = CurrentActor().template Spawn<AttachedWebSocket<A>>(
        std::move(socket), std::move(args)...);
    std::ignore = co_await actor.Stopped();
  };
  return AcceptWebSocket(request, std::move(session), options);
}

}  // namespace pinwheel

#endif  // PINWHEEL_NET_HTTP_WEBSOCKET_ACTOR_H_
