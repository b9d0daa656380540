// Addresses of actors. They are trivially copyable, own nothing, work from any
// thread, and stay harmless after their actor or its runtime has gone.
//
//   Ref<Counter> counter = runtime.Spawn<CounterActor>();
//   counter.Send(Add{2});
//   absl::StatusOr<int64_t> total = co_await counter.Ask(Get{});

#ifndef PINWHEEL_ACTORS_REF_H_
#define PINWHEEL_ACTORS_REF_H_

#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "pinwheel/actors/internal/ask/ask.h"
#include "pinwheel/actors/internal/ask/message.h"
#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/send.h"
#include "pinwheel/actors/internal/flow/capacity.h"
#include "pinwheel/actors/internal/lifecycle/watch.h"
#include "pinwheel/actors/mailbox_overrun.h"
#include "pinwheel/actors/options.h"
#include "pinwheel/actors/protocol.h"
#include "pinwheel/actors/responder.h"

namespace pinwheel {

template <typename P>
class Ref;

// What Ask returns, for keeping asks in a container until they are awaited:
// `std::vector<AskAwaiter<Get>>`. See also WhenAll in loop/when.h.
using internal::AskAwaiter;

// An actor of any protocol. The default value names none.
class AnyRef {
 public:
  AnyRef() = default;
  explicit AnyRef(internal::ActorId id) : id_(id) {}
  template <std::integral Number>
  explicit AnyRef(Number /*id*/) {
    static_assert(sizeof(Number) == 0,
                  "a ref cannot be made from a number: keep the AnyRef, and "
                  "call As<P>() on it for a typed ref");
  }

  // The typed ref, or kFailedPrecondition if the actor's protocol is not P. For
  // an actor that has stopped it gives a ref that is as harmless as this one.
  template <typename P>
  absl::StatusOr<Ref<P>> As() const {
    absl::Status checked = CheckProtocol(internal::kProtocolName<P>);
    if (!checked.ok()) return checked;
    return Ref<P>(id_);
  }

  // Stops the actor for good, once the mail sent before has reached it. That
  // cancels a suspended handler, and mail waiting behind one becomes dead
  // letters.
  void Stop() const;
  // Stops it for good, but lets it finish its work first: see actor.h.
  void Drain() const;

  // Each of these gives the reason for the actor's final stop, which is OK
  // unless it failed. If it failed so long ago that the reason is forgotten,
  // they give kNotFound, and if its runtime has ended, kUnavailable.
  internal::StoppedAwaiter Stopped() const {
    return internal::StoppedAwaiter(id_);
  }
  // Blocks, and so is an error on a loop's thread.
  absl::Status Join(Duration timeout = kDefaultAskTimeout) const;

  // From another loop, these two may lag.
  bool alive() const { return internal::IsAlive(id_); }
  size_t backlog() const;

  // The number of the actor's loop in its runtime.
  int loop() const;
  // A number that no other actor of the process ever has, for logs and as a
  // key.
  uint64_t id() const { return id_.bits(); }
  // `Worker "name" <loop.slot>`.
  std::string ToString() const { return internal::Describe(id_); }

  explicit operator bool() const { return static_cast<bool>(id_); }
  friend auto operator<=>(const AnyRef&, const AnyRef&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const AnyRef& ref) {
    return H::combine(std::move(state), ref.id());
  }

 private:
  absl::Status CheckProtocol(const std::string_view& protocol) const;

  internal::ActorId id_;
};

namespace internal {

inline ActorId IdOf(AnyRef ref) { return ActorId::FromBits(ref.id()); }

template <typename P, typename M>
inline constexpr bool kProtocolHas = P::Messages::template kHas<M>;

}  // namespace internal

// Any actor whose protocol has M. A Ref converts to one.
template <typename M>
class Recipient : public AnyRef {
 public:
  Recipient() : type_(&internal::kMessageType<M, 0>) {}
  template <typename P>
  Recipient(Ref<P> ref)  // NOLINT(google-explicit-constructor)
      : AnyRef(ref),
        type_(&internal::kMessageType<M, P::Messages::template IndexOf<M>()>) {
    static_assert(internal::kProtocolHas<P, M>,
                  "this message is not in the protocol of the ref");
  }

  // Never blocks. The message is handled or becomes a dead letter, and a reply
  // is discarded. Only at the hard limit does it throw MailboxOverrun.
  [[gnu::always_inline]] void Send(M&& message) const {
    internal::SendMessage(target(), *type_, internal::Pack(message));
  }
  [[gnu::always_inline]] void Send(const M& message) const { Send(M(message)); }
  // Ahead of all waiting mail, as EventLoop::Post.
  void SendUrgent(M message) const {
    SendAs(internal::Priority::kUrgent, message);
  }
  // After the next poll of the actor's loop, as EventLoop::PostNext.
  void SendDeferred(M message) const {
    SendAs(internal::Priority::kDeferred, message);
  }

  // Leaves the message untouched and fails if the actor has stopped
  // (kUnavailable), or if it or one that it relays to is full
  // (kResourceExhausted).
  absl::Status TrySend(M&& message) const {
    const internal::Destination destination = internal::Reserve(target());
    if (!destination) return internal::WhyNoCapacity(target());
    internal::SendMessage(target(), *type_, internal::Pack(message),
                          destination.flag());
    return absl::OkStatus();
  }
  // `co_await` it to wait until the mailbox has capacity, and then send. It
  // gives a Status, which is kUnavailable if the actor has stopped.
  internal::PushAwaiter<M> Push(M message) const {
    return {target(), *type_, std::move(message)};
  }

  // `co_await` it to send the request and get an AskResult<M>: the reply, the
  // handler's error, or one of these.
  //   kUnavailable         The actor stopped before it answered.
  //   kResourceExhausted   Its mailbox turned the request away.
  //   kCancelled           It dropped its Responder.
  //   kDeadlineExceeded    The time ran out; the request may still be handled.
  //   kInternal            The handler threw.
  //   kFailedPrecondition  A handler asked its own actor.
  AskAwaiter<M> Ask(M request, Duration timeout = kDefaultAskTimeout) const {
    RequireRequest();
    return {target(), *type_, std::move(request), timeout};
  }
  // The same for `main` and tests. It is an error on a loop's thread.
  auto BlockingAsk(M request, Duration timeout = kDefaultAskTimeout) const {
    RequireRequest();
    return internal::TakeReply<internal::ValueOf<typename M::Reply>>(
        internal::BlockForReply(
            target(), type_, timeout, [&](internal::ReplyAddress reply_to) {
              SendAs(internal::Priority::kOrdinary, request, reply_to);
            }));
  }

  // Sends a request whose reply goes straight to the responder's asker.
  template <typename T>
  void Forward(M request, Responder<T> responder) const {
    RequireRequest();
    static_assert(std::is_same_v<ReplyResult<T>, AskResult<M>>,
                  "the responder is for another type of reply");
    internal::SendMessage(
        target(), *type_,
        internal::Pack(request, responder.promise_.Release()));
  }

 private:
  static void RequireRequest() {
    static_assert(Request<M>,
                  "only a message that declares `using Reply` can be asked");
  }
  internal::ActorId target() const { return internal::IdOf(*this); }
  void SendAs(internal::Priority priority, M& message,
              internal::ReplyAddress reply_to = {}) const {
    internal::SendSlowly({target(), internal::Reserved::kNo}, *type_,
                         internal::Pack(message, reply_to), priority);
  }

  const internal::MailType* type_;
};

// An actor of protocol P, which may be incomplete until something is sent.
// Recipient documents each operation.
template <typename P>
class Ref : public AnyRef {
  template <typename M>
  using To = Recipient<std::decay_t<M>>;

 public:
  Ref() = default;
  explicit Ref(internal::ActorId id) : AnyRef(id) {}
  template <std::integral Number>
  explicit Ref(Number id)
      : AnyRef(id) {}  // A compile error that explains itself.

  template <typename M>
  [[gnu::always_inline]] void Send(M&& message) const {
    To<M>(*this).Send(std::forward<M>(message));
  }
  template <typename M>
  void SendUrgent(M&& message) const {
    To<M>(*this).SendUrgent(std::forward<M>(message));
  }
  template <typename M>
  void SendDeferred(M&& message) const {
    To<M>(*this).SendDeferred(std::forward<M>(message));
  }
  template <typename M>
  absl::Status TrySend(M&& message) const {
    if constexpr (std::is_same_v<M, std::decay_t<M>>) {
      return To<M>(*this).TrySend(std::forward<M>(message));
    } else {
      return TrySend(std::decay_t<M>(message));
    }
  }
  template <typename M>
  auto Push(M&& message) const {
    return To<M>(*this).Push(std::forward<M>(message));
  }
  template <typename M>
  auto Ask(M&& request, Duration timeout = kDefaultAskTimeout) const {
    return To<M>(*this).Ask(std::forward<M>(request), timeout);
  }
  template <typename M>
  auto BlockingAsk(M&& request, Duration timeout = kDefaultAskTimeout) const {
    return To<M>(*this).BlockingAsk(std::forward<M>(request), timeout);
  }
  template <typename M, typename T>
  void Forward(M&& request, Responder<T> responder) const {
    To<M>(*this).Forward(std::forward<M>(request), std::move(responder));
  }
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_REF_H_
