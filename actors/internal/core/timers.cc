#include "pinwheel/actors/internal/core/timers.h"

#include <stdexcept>
#include <utility>

#include "pinwheel/actors/internal/core/stash.h"
#include "pinwheel/loop/timer.h"

namespace pinwheel::internal {
namespace {

constexpr Cause kTimer = NamedCause("a timer");

Duration RequirePositive(Duration time) {
  if (time > Duration::zero()) return time;
  throw std::invalid_argument("a repeating timer needs a positive time");
}

class OneShotTimer : public Callback, protected TimerBase {
 public:
  OneShotTimer(const LocalActor& owner, Duration delay, Action action)
      : Callback(owner, kTimer, std::move(action)), TimerBase(owner.loop()) {
    Start(delay);
  }

 private:
  void OnTimer() final { Trigger(); }
};

class PeriodicTimer final : public OneShotTimer {
 public:
  PeriodicTimer(const LocalActor& owner, Duration period, Action action)
      : OneShotTimer(owner, RequirePositive(period), std::move(action)),
        period_(period),
        due_(Later(loop().Now(), period)) {}

 private:
  void Run() override {
    const TimePoint now = loop().RefreshNow();
    due_ = Later(now - ((now - due_) % period_), period_);
    StartAt(due_);
    RunAndKeep();
  }

  const Duration period_;
  TimePoint due_;
};

// Input only notes its time in the cell, which is cheaper than moving a timer.
// When this fires too early, it sets itself again.
class IdleTimer final : public OneShotTimer {
 public:
  IdleTimer(const LocalActor& owner, Duration timeout, Action action)
      : OneShotTimer(owner, RequirePositive(timeout), std::move(action)),
        timeout_(timeout) {
    owner.cell.AddIdleTimer();
  }
  ~IdleTimer() override { owner().cell.RemoveIdleTimer(); }

 private:
  void Run() override {
    const TimePoint due = Later(owner().cell.last_input(), timeout_);
    if (due > loop().Now()) return StartAt(due);
    Start(timeout_);
    if (!HasMessagesOutsideStash(owner().cell)) RunAndKeep();
  }

  const Duration timeout_;
};

}  // namespace

Callback* After(const LocalActor& owner, Duration delay,
                Callback::Action action) {
  return new OneShotTimer(owner, delay, std::move(action));
}

Callback* Every(const LocalActor& owner, Duration period,
                Callback::Action action) {
  return new PeriodicTimer(owner, period, std::move(action));
}

Callback* WhenIdle(const LocalActor& owner, Duration timeout,
                   Callback::Action action) {
  return new IdleTimer(owner, timeout, std::move(action));
}

}  // namespace pinwheel::internal
