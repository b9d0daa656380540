// What a sender that heeds backpressure uses. pressure.cc has the whole story.

#ifndef PINWHEEL_ACTORS_INTERNAL_ROOM_H_
#define PINWHEEL_ACTORS_INTERNAL_ROOM_H_

#include <coroutine>
#include <utility>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/mail.h"
#include "pinwheel/actors/internal/reply.h"
#include "pinwheel/loop/timer.h"
#include "pinwheel/loop/waiter.h"

namespace pinwheel::internal {

// Any thread. Takes room for one message, and returns the address to which the
// caller must then send it, or zero if there is none.
ActorId ReserveRoom(ActorId to);
absl::Status WhyNoRoom(ActorId to);

// Waits until a congested actor or loop has caught up, or until waiting turns
// out to close a cycle.
class RoomWait : PendingReply, TimerBase {
 protected:
  RoomWait() : TimerBase(EventLoop::Here()) {}
  ~RoomWait() = default;

  // `waiter` is the actor that is held up, if any, and `blocked` tells whether
  // it takes no mail meanwhile.
  void WaitFor(ActorId root, ActorId waiter, bool blocked);

 private:
  // Comes straight from the loop, and may destroy this object.
  virtual void OnRoom() = 0;

  void OnReply(Envelope& reply) final;
  void OnTimer() final;

  ActorId root_ = 0;
  ActorId waiter_ = 0;
  bool blocked_ = false;
  Duration probe_interval_{};
};

class PushBase : RoomWait {
 public:
  bool await_ready();
  void await_suspend(std::coroutine_handle<> handle);

 protected:
  explicit PushBase(ActorId to) : to_(to) {}
  ~PushBase() = default;

  // Returns the address for the message, or zero. One that has waited goes even
  // if others have filled the mailbox again, so no sender starves.
  ActorId ForceRoom() const;

  ActorId to_;
  ActorId reserved_ = 0;

 private:
  void OnRoom() final { waiter_.Resume(); }

  ActorId obstacle_ = 0;
  Waiter waiter_;
};

template <typename M>
class [[nodiscard]] PushAwaiter final : public PushBase {
 public:
  PushAwaiter(ActorId to, const MailType& type, M&& message)
      : PushBase(to), type_(type), message_(std::move(message)) {}
  PushAwaiter(PushAwaiter&& other) noexcept
      : PushAwaiter(other.to_, other.type_, std::move(other.message_)) {}

  absl::Status await_resume() {
    if (reserved_ != 0) {
      SendMail(reserved_, type_, Pack(message_));
    } else if (const ActorId address = ForceRoom()) {
      SendCarefully(address, type_, Pack(message_), Delivery::kOrdinary);
    } else {
      return WhyNoRoom(to_);
    }
    return absl::OkStatus();
  }

 private:
  const MailType& type_;
  M message_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_ROOM_H_
