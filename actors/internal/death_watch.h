// Hearing of an actor's final stop, as a reply that holds the reason.

#ifndef PINWHEEL_ACTORS_INTERNAL_DEATH_WATCH_H_
#define PINWHEEL_ACTORS_INTERNAL_DEATH_WATCH_H_

#include <coroutine>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/reply.h"
#include "pinwheel/loop/waiter.h"

namespace pinwheel::internal {

// Any thread.
void AddWatcher(ActorId target, ReplyTo watcher);
void RemoveWatcher(ActorId target, ReplyTo watcher);

// Withdraws from its target when it is destroyed.
class DeathWatch : PendingReply {
 protected:
  explicit DeathWatch(ActorId target) : target_(target) {}
  ~DeathWatch() {
    if (address() != 0) RemoveWatcher(target_, address());
  }

  void Begin() { AddWatcher(target_, Open()); }

  const ActorId target_;
  absl::Status reason_;

 private:
  // Comes straight from the loop, and may destroy this object.
  virtual void OnDeath() = 0;

  void OnReply(Envelope& reply) final {
    reason_ = TakeReply<void>(reply);
    OnDeath();
  }
};

class [[nodiscard]] StoppedAwaiter final : DeathWatch {
 public:
  explicit StoppedAwaiter(ActorId target) : DeathWatch(target) {}
  StoppedAwaiter(StoppedAwaiter&& other) noexcept : DeathWatch(other.target_) {}

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> handle) {
    waiter_.Suspend(handle, "the end of an actor", target_);
    Begin();
  }
  absl::Status await_resume() const { return reason_; }

 private:
  void OnDeath() override { waiter_.Resume(); }

  Waiter waiter_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_DEATH_WATCH_H_
