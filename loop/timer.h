// Timers on a loop's monotonic clock. They never fire early and never inline,
// and equal deadlines fire in the order in which they were set.
//
// EventLoop::Schedule and Delay make a timer that the loop owns. A Timer is one
// that you own: it allocates nothing, restarts, and is cancelled when
// destroyed.
//
//   Timer idle(loop, [this] { Close(); });
//   idle.Start(30s);

#ifndef PINWHEEL_LOOP_TIMER_H_
#define PINWHEEL_LOOP_TIMER_H_

#include <utility>

#include "absl/functional/any_invocable.h"
#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/internal/timer_queue.h"

namespace pinwheel {

// A base class for objects that override OnTimer instead of storing a callback.
// Use it only on its loop's thread. Starting a pending timer moves its
// deadline.
class TimerBase : public internal::TimerNode {
 public:
  enum Kind : bool { kKeepsLoopAlive, kBackground };

  void StartAt(TimePoint deadline) {
    Cancel();
    queue_.Add(*this, deadline);
  }

  // Counts from a fresh reading of the clock.
  void Start(Duration delay) { StartAt(Later(loop_.RefreshNow(), delay)); }

  // Counts from the end of the current iteration, and so reads no clock. It is
  // meant for timeouts, which are nearly always cancelled.
  void StartCoarse(Duration delay) {
    Cancel();
    queue_.AddUnanchored(*this, delay);
  }

  // A cancelled timer does not fire, even if it was due in this iteration.
  void Cancel() {
    loop_.CheckThread();
    if (pending()) queue_.Remove(*this);
  }

  bool pending() const { return linked(); }
  EventLoop& loop() const { return loop_; }

 protected:
  explicit TimerBase(EventLoop& loop, Kind kind = kKeepsLoopAlive)
      : loop_(loop),
        queue_(kind == kBackground ? loop.background_timers_ : loop.timers_) {}
  ~TimerBase() {
    if (pending()) Cancel();
  }

 private:
  friend class EventLoop;

  // May restart or destroy the timer.
  virtual void OnTimer() = 0;

  EventLoop& loop_;
  internal::TimerQueue& queue_;
};

class Timer final : public TimerBase {
 public:
  // A callback that destroys its timer must not touch its captures afterwards.
  Timer(EventLoop& loop, absl::AnyInvocable<void()> callback,
        Kind kind = kKeepsLoopAlive)
      : TimerBase(loop, kind), callback_(std::move(callback)) {}

 private:
  void OnTimer() override { callback_(); }

  absl::AnyInvocable<void()> callback_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_TIMER_H_
