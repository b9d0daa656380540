// Addresses of actors. They are trivially copyable, own nothing, work from any
// thread, and stay harmless after their actor or its runtime has gone.
//
//   Ref<Counter> counter = runtime.Spawn<CounterActor>();
//   counter.Send(Add{2});
//   absl::StatusOr<int64_t> total = co_await counter.Ask(Get{});

#ifndef PINWHEEL_ACTORS_REF_H_
#define PINWHEEL_ACTORS_REF_H_

#include <compare>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/death_watch.h"
#include "pinwheel/actors/internal/mail.h"
#include "pinwheel/actors/internal/reply.h"
#include "pinwheel/actors/internal/room.h"
#include "pinwheel/actors/options.h"
#include "pinwheel/actors/protocol.h"
#include "pinwheel/actors/responder.h"

namespace pinwheel {

// Thrown by a one-way send to an actor that is at the hard limit.
class MailboxOverrun : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An actor of any protocol. The default value names none.
class AnyRef {
 public:
  AnyRef() = default;
  explicit AnyRef(internal::ActorId id) : id_(id) {}

  // Stops the actor for good, once the mail sent before has reached it. That
  // cancels a suspended handler, and mail waiting behind one is dead.
  void Stop() const;
  // Stops it for good, but lets it finish first: see ActorBase.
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
  // Unique in the process, for ever.
  internal::ActorId id() const { return id_; }
  // `Worker "name" <loop.slot>`.
  std::string ToString() const { return internal::Describe(id_); }

  explicit operator bool() const { return id_ != 0; }
  friend auto operator<=>(const AnyRef&, const AnyRef&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const AnyRef& ref) {
    return H::combine(std::move(state), ref.id_);
  }

 private:
  internal::ActorId id_ = 0;
};

template <typename P>
class Ref;

// Any actor whose protocol has M. A Ref converts to one.
template <typename M>
class Recipient : public AnyRef {
 public:
  Recipient() : type_(&internal::kMailType<M, 0>) {}
  template <typename P>
  Recipient(Ref<P> ref)  // NOLINT(google-explicit-constructor)
      : AnyRef(ref),
        type_(&internal::kMailType<M, P::Messages::template IndexOf<M>()>) {
    static_assert(P::Messages::template kHas<M>,
                  "this message is not in the protocol of the ref");
  }

  // Never blocks. The message is handled or becomes a dead letter, and a reply
  // is discarded. Only at the hard limit does it throw MailboxOverrun.
  [[gnu::always_inline]] void Send(M&& message) const {
    internal::SendMail(id(), *type_, internal::Pack(message));
  }
  [[gnu::always_inline]] void Send(const M& message) const { Send(M(message)); }
  // Ahead of all waiting mail, as EventLoop::Post.
  void SendUrgent(M message) const {
    SendAs(internal::Delivery::kUrgent, message);
  }
  // After the next poll of the actor's loop, as EventLoop::PostNext.
  void SendDeferred(M message) const {
    SendAs(internal::Delivery::kDeferred, message);
  }

  // Leaves the message untouched and fails if the actor has stopped
  // (kUnavailable), or if it or one that it feeds is full (kResourceExhausted).
  absl::Status TrySend(M&& message) const {
    const internal::ActorId address = internal::ReserveRoom(id());
    if (address == 0) return internal::WhyNoRoom(id());
    internal::SendMail(address, *type_, internal::Pack(message));
    return absl::OkStatus();
  }
  // `co_await` it to wait for room and then send. It gives a Status, which is
  // kUnavailable if the actor has stopped.
  internal::PushAwaiter<M> Push(M message) const {
    return {id(), *type_, std::move(message)};
  }

  // `co_await` it to send the request and get an AskResult<M>: the reply, the
  // handler's error, or one of these.
  //   kUnavailable         The actor stopped before it answered.
  //   kResourceExhausted   Its mailbox turned the request away.
  //   kCancelled           It dropped its Responder.
  //   kDeadlineExceeded    The time ran out; the request may still be handled.
  //   kInternal            The handler threw.
  //   kFailedPrecondition  A handler asked its own actor.
  internal::AskAwaiter<M> Ask(M request,
                              Duration timeout = kDefaultAskTimeout) const {
    RequireRequest();
    return {id(), *type_, std::move(request), timeout};
  }
  // The same for `main` and tests. It is an error on a loop's thread.
  auto BlockingAsk(M request, Duration timeout = kDefaultAskTimeout) const {
    RequireRequest();
    return internal::TakeReply<internal::ValueOf<typename M::Reply>>(
        internal::BlockForReply(
            id(), type_->name, timeout, [&](internal::ReplyTo reply_to) {
              SendAs(internal::Delivery::kOrdinary, request, reply_to);
            }));
  }

  // Sends a request whose reply goes straight to the responder's asker.
  template <typename T>
  void Forward(M request, Responder<T> responder) const {
    RequireRequest();
    static_assert(std::is_same_v<internal::Outcome<T>, AskResult<M>>,
                  "the responder is for another type of reply");
    internal::SendMail(id(), *type_,
                       internal::Pack(request, responder.duty_.Release()));
  }

  // For code that builds on internal::Question.
  const internal::MailType& mail_type() const { return *type_; }

 private:
  static void RequireRequest() {
    static_assert(Request<M>,
                  "only a message that declares `using Reply` can be asked");
  }
  void SendAs(internal::Delivery delivery, M& message,
              internal::ReplyTo reply_to = 0) const {
    internal::SendCarefully(id(), *type_, internal::Pack(message, reply_to),
                            delivery);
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
  // The actor's protocol must be P.
  explicit Ref(internal::ActorId id) : AnyRef(id) {}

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
