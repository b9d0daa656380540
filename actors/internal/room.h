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

// Any thread. On success the caller owes one send with Delivery::kReserved.
absl::Status ReserveRoom(ActorId to);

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

  // Whether the message is to be sent now. One that has waited goes even if
  // others have filled the mailbox again, so no sender starves.
  absl::Status Finish();

  ActorId to_;

 private:
  void OnRoom() final { waiter_.Resume(); }

  ActorId obstacle_ = 0;
  bool reserved_ = false;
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
    absl::Status status = Finish();
    if (status.ok()) {
      SendCarefully(to_, type_, Pack(message_), Delivery::kReserved);
    }
    return status;
  }

 private:
  const MailType& type_;
  M message_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_ROOM_H_
