// Hearing of an actor's final stop. A watcher waits as an asker does, and the
// reply that it gets is the reason for the stop.

#ifndef PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_WATCH_H_
#define PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_WATCH_H_

#include <coroutine>
#include <utility>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/ask/reply.h"
#include "pinwheel/actors/internal/ask/reply_table.h"
#include "pinwheel/actors/internal/core/local_actor.h"
#include "pinwheel/loop/waiter.h"

namespace pinwheel::internal {

// Any thread.
void AddWatcher(ActorId target, ReplyAddress watcher);
void RemoveWatcher(ActorId target, ReplyAddress watcher);

// Withdraws from its target when it is destroyed.
class DeathWatch : PendingReply {
 protected:
  explicit DeathWatch(ActorId target) : target_(target) {}
  ~DeathWatch() {
    if (address()) RemoveWatcher(target_, address());
  }

  void Begin() { AddWatcher(target_, Open()); }
  ActorId target() const { return target_; }

 private:
  // Called straight from the loop. It may destroy this object.
  virtual void OnDeath(absl::Status reason) = 0;

  void OnReplyEnvelope(Envelope& reply) final {
    OnDeath(TakeReply<void>(reply));
  }

  const ActorId target_;
};

class [[nodiscard]] StoppedAwaiter final : DeathWatch {
 public:
  explicit StoppedAwaiter(ActorId target) : DeathWatch(target) {}
  StoppedAwaiter(StoppedAwaiter&& other) noexcept
      : DeathWatch(other.target()) {}

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> handle) {
    waiter_.Suspend(handle, "the end of an actor", target().bits());
    Begin();
  }
  absl::Status await_resume() const { return reason_; }

 private:
  void OnDeath(absl::Status reason) override {
    reason_ = std::move(reason);
    waiter_.Resume();
  }

  absl::Status reason_;
  Waiter waiter_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_WATCH_H_
