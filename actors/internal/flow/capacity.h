// What a sender that heeds backpressure uses: TrySend and Push reserve a place
// in the mailbox before they send, and Push waits if there is none.

#ifndef PINWHEEL_ACTORS_INTERNAL_FLOW_CAPACITY_H_
#define PINWHEEL_ACTORS_INTERNAL_FLOW_CAPACITY_H_

#include <coroutine>
#include <utility>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/ask/message.h"
#include "pinwheel/actors/internal/ask/reply_table.h"
#include "pinwheel/actors/internal/core/send.h"
#include "pinwheel/loop/timer.h"
#include "pinwheel/loop/waiter.h"

namespace pinwheel::internal {

// Any thread. Takes a place for one message, which the caller must then send to
// the destination returned. If there is none, WhyNoCapacity gives the error.
Destination Reserve(ActorId to);
absl::Status WhyNoCapacity(ActorId to);

// Waits until an overloaded actor or loop has caught up, or until the wait
// turns out to be part of a cycle.
class CapacityWait : PendingReply, TimerBase {
 protected:
  CapacityWait() : TimerBase(EventLoop::Here()) {}
  ~CapacityWait() = default;

  // `waiter` is the actor that is held up, if any, and `waiter_is_busy` tells
  // whether it takes no mail meanwhile.
  void WaitFor(ActorId bottleneck, ActorId waiter, bool waiter_is_busy);

 private:
  // Called straight from the loop. It may destroy this object.
  virtual void OnCapacity() = 0;

  void OnReplyEnvelope(Envelope& reply) final;
  void OnTimer() final;

  ActorId bottleneck_;
  ActorId waiter_;
  bool waiter_is_busy_ = false;
  Duration check_interval_{};
};

// The part of PushAwaiter that needs no template.
class PushBase : CapacityWait {
 public:
  bool await_ready();
  void await_suspend(std::coroutine_handle<> handle);

 protected:
  explicit PushBase(ActorId to) : to_(to) {}
  ~PushBase() = default;

  ActorId to() const { return to_; }
  // The place that await_ready found, if the push did not have to wait.
  Destination reserved() const { return reserved_; }
  // A push that has waited gets a place even if others have filled the mailbox
  // again, so that no sender starves. None if the actor is gone or overrun.
  Destination ReserveAfterWait() const;

 private:
  void OnCapacity() final { waiter_.Resume(); }

  const ActorId to_;
  Destination reserved_;
  ActorId obstacle_;
  Waiter waiter_;
};

template <typename M>
class [[nodiscard]] PushAwaiter final : public PushBase {
 public:
  PushAwaiter(ActorId to, const MailType& type, M&& message)
      : PushBase(to), type_(type), message_(std::move(message)) {}
  PushAwaiter(PushAwaiter&& other) noexcept
      : PushAwaiter(other.to(), other.type_, std::move(other.message_)) {}

  absl::Status await_resume() {
    if (reserved()) {
      SendMessage(to(), type_, Pack(message_), reserved().flag());
    } else if (const Destination place = ReserveAfterWait()) {
      SendSlowly(place, type_, Pack(message_), Priority::kOrdinary);
    } else {
      return WhyNoCapacity(to());
    }
    return absl::OkStatus();
  }

 private:
  const MailType& type_;
  M message_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_FLOW_CAPACITY_H_
