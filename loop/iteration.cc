// One iteration of a loop, phase by phase.

#include <sched.h>

#include <algorithm>

#include "pinwheel/loop/channel.h"
#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/timer.h"
#include "pinwheel/mailbox/heap.h"

namespace pinwheel {
namespace {

constexpr uint32_t kTasksPerClockRead = 64;
constexpr uint32_t kInboxChecksPerClockRead = 16;
constexpr uint32_t kMaxSpinBackoff = 64;
constexpr Duration kPublishInterval = std::chrono::microseconds(5);

void RelaxCpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

// Limits one phase of an iteration, both in time and in number of tasks. To
// save clock reads, the time is checked only after each round of up to
// kTasksPerClockRead tasks.
class EventLoop::PhaseBudget {
 public:
  PhaseBudget(EventLoop& loop, Duration time)
      : PhaseBudget(loop, time,
                    loop.pacer_ == nullptr ? loop.options_.max_tasks_per_phase
                                           : loop.pacer_->PhaseLimit()) {}
  PhaseBudget(EventLoop& loop, Duration time, uint32_t tasks)
      : loop_(loop),
        deadline_(Later(loop.now_, time)),
        tasks_(tasks),
        until_check_(TakeRound()) {}

  // Counts one task that has run. Returns false if the phase must now end.
  bool Spend() { return --until_check_ != 0 || NextRound(); }

  // For a caller that runs a whole round at a time, instead of calling Spend.
  // round() is how many tasks it may run, and NextRound returns false if the
  // phase must end.
  uint32_t round() const { return until_check_; }
  bool NextRound() {
    until_check_ = TakeRound();
    return until_check_ != 0 && loop_.RefreshNow() < deadline_;
  }

 private:
  uint32_t TakeRound() {
    const uint32_t round = std::min(tasks_, kTasksPerClockRead);
    tasks_ -= round;
    return round;
  }

  EventLoop& loop_;
  TimePoint deadline_;
  uint32_t tasks_;
  uint32_t until_check_;
};

bool EventLoop::HasLocalTasks() const {
  return !front_.empty() || !local_.empty() || !next_.empty() || !tail_.empty();
}

bool EventLoop::ShouldExit() {
  if (stop_requested_) return true;
  if (keep_alive_ || external_tasks_ != 0 || HasLocalTasks() ||
      !timers_.empty() || channels_.size() != 0) {
    return false;
  }
  // The check and the close are one atomic operation. Otherwise an Execute
  // could be accepted between them, and its task would never run.
  return inbox_.CloseUnlessPending();
}

TimePoint EventLoop::NextDeadline() {
  return std::min(timers_.NextDeadline(), background_timers_.NextDeadline());
}

void EventLoop::Iterate(bool may_block) {
  const std::span<const Selector::Event> events = Poll(may_block);
  const TimePoint start = RefreshNow();
  stats_.iterations.Add(1);
  stats_.busy_since_nanoseconds.set(start.time_since_epoch().count());
  tasks_run_ = 0;

  Duration task_time = options_.min_task_time;
  if (!events.empty()) {
    for (const Selector::Event& event : events) Channel::Dispatch(*this, event);
    const Duration io_time = RefreshNow() - start;
    task_time = std::max(
        task_time, io_time * (100 - options_.io_ratio) / options_.io_ratio);
  }

  const bool ran_tasks = inbox_.pending() && RunInbox({*this, task_time});
  if (!timers_.empty() || !background_timers_.empty()) {
    if (ran_tasks) RefreshNow();
    RunTimers(timers_, {*this, task_time});
    RunTimers(background_timers_, {*this, task_time});
  }
  if (pacer_ == nullptr) [[likely]] {
    RunLocalTasks({*this, task_time});
  } else {
    RunPacedLocalTasks();
  }
  if (extension_ != nullptr) extension_->AfterLocalTasks();
  PublishOutbox();
  RunTailTasks();
  FinishIteration(start);
}

std::span<const Selector::Event> EventLoop::Poll(bool may_block) {
  // The first iteration must not block, because timers started with StartCoarse
  // before Run get their deadlines only when an iteration ends.
  if (!may_block || HasLocalTasks() || stats_.iterations.get() == 0) {
    return PollWithoutBlocking();
  }
  std::span<const Selector::Event> events;
  const TimePoint deadline = NextDeadline();
  if (deadline <= now_ || inbox_.pending()) return PollWithoutBlocking();
  if (std::exchange(should_spin_, false) && Spin(events)) return events;

  inbox_.Trim();
  mailbox::TrimHeapAfterBurst();
  if (!inbox_.BeginSleep()) return PollWithoutBlocking();
  stats_.sleeps.Add(1);
  if (sleep_observer_ != nullptr) sleep_observer_->OnSleep();
  events = selector_->Poll(deadline == TimePoint::max()
                               ? kForever
                               : std::max(deadline - now_, Duration::zero()));
  inbox_.EndSleep();
  if (sleep_observer_ != nullptr) sleep_observer_->OnWake();
  return events;
}

std::span<const Selector::Event> EventLoop::PollWithoutBlocking() {
  if (channels_.size() == 0) return {};
  return selector_->Poll(Duration::zero());
}

// Busy-polls for up to `spin_time`, but not past the next timer. Returns true
// if work arrived. Each spin that finds nothing doubles the number of later
// spins that are skipped, so that light traffic does not keep a core busy.
bool EventLoop::Spin(std::span<const Selector::Event>& events) {
  if (options_.spin_time <= Duration::zero()) return false;
  if (spins_to_skip_ > 0) {
    --spins_to_skip_;
    return false;
  }
  // This uses the real clock, because an injected one may never advance.
  Platform& system = Platform::System();
  TimePoint give_up = TimePoint::max();
  for (TimePoint now; now < give_up; now = system.Now()) {
    if (now != TimePoint() && give_up == TimePoint::max()) {
      give_up = Later(now, std::min(options_.spin_time, NextDeadline() - now_));
    }
    events = PollWithoutBlocking();
    for (uint32_t i = 0; i < kInboxChecksPerClockRead; ++i) {
      if (inbox_.pending() || !events.empty()) {
        inbox_.Prefetch();
        spin_backoff_ = 0;
        return true;
      }
      RelaxCpu();
    }
  }
  spins_to_skip_ = spin_backoff_;
  spin_backoff_ = std::min((spin_backoff_ * 2) + 1, kMaxSpinBackoff);
  // The timeout of the sleep that follows must allow for the time spent here.
  RefreshNow();
  return false;
}

// Returns whether any task ran. Messages do not count, because they are only
// moved to the local queue.
bool EventLoop::RunInbox(PhaseBudget budget) {
  should_spin_ = true;
  bool ran_tasks = false;
  mailbox::Batch batch;
  // A sender has reserved a ticket, and usually fills it within nanoseconds. If
  // it takes longer, the sender has been descheduled, and may be waiting for
  // this CPU.
  for (uint32_t tries = 0; !inbox_.Receive(batch); ++tries) {
    if (tries == kTasksPerClockRead) {
      if (!HasLocalTasks()) sched_yield();
      return false;
    }
    RelaxCpu();
  }
  do {
    stats_.batches.Add(1);
    if (batch.is_task()) {
      ran_tasks = true;
      try {
        batch.RunTask();
      } catch (...) {
        ReportException("a task from another thread");
      }
    } else {
      const mailbox::Cursor mail = batch.MoveMailTo(local_);
      if (extension_ != nullptr) extension_->OnArrival(mail);
    }
  } while (budget.Spend() && inbox_.Receive(batch));
  return ran_tasks;
}

void EventLoop::RunTimers(internal::TimerQueue& timers, PhaseBudget budget) {
  if (timers.empty()) return;
  timers.CollectDue(now_);
  while (internal::TimerNode* timer = timers.PopDue()) {
    stats_.timers_fired.Add(1);
    stats_.timer_lateness_nanoseconds.Add(
        (now_ - std::max(timer->deadline, TimePoint())).count());
    try {
      static_cast<TimerBase*>(timer)->OnTimer();
    } catch (...) {
      ReportException("a timer");
    }
    ++tasks_run_;
    if (!budget.Spend()) return;
  }
}

// Messages for other loops are published between rounds, not only at the end of
// the phase. A large batch goes at once, so that its receiver can work in
// parallel. A small one goes after kPublishInterval, which bounds its latency.
void EventLoop::RunLocalTasks(PhaseBudget budget) {
  TimePoint published = now_;
  while (RunRound(budget.round()) && budget.NextRound()) {
    if (outbox_.empty()) continue;
    if (outbox_.has_large_batch() || now_ - published >= kPublishInterval) {
      PublishOutbox();
      published = now_;
    }
  }
}

// Returns false if it ran out of tasks.
bool EventLoop::RunRound(uint32_t tasks) {
  for (; tasks > 0; --tasks) {
    try {
      if (!front_.empty()) [[unlikely]] {
        front_.PopFront().Run();
      } else if (!local_.empty()) {
        local_.Pop().Run();
      } else {
        return false;
      }
    } catch (...) {
      ReportException("a local task");
    }
    activity_.owner.set(0);
    ++tasks_run_;
  }
  return true;
}

void EventLoop::RunPacedLocalTasks() {
  for (uint32_t tasks = pacer_->PhaseLimit();
       tasks > 0 && !(front_.empty() && local_.empty()); --tasks) {
    pacer_->OnTask(front_.empty() ? local_.front() : front_.front());
    RunRound(1);
  }
}

// A tail task that posts another leaves it for the next iteration.
void EventLoop::RunTailTasks() {
  for (size_t count = std::exchange(tail_size_, 0); count > 0; --count) {
    try {
      tail_.Pop().Run();
    } catch (...) {
      ReportException("a tail task");
    }
  }
}

void EventLoop::PublishOutbox() {
  if (outbox_.empty()) return;
  outbox_.Publish();
  should_spin_ = true;
}

void EventLoop::FinishIteration(TimePoint start) {
  PublishOutbox();
  while (!next_.empty()) {
    mailbox::OwnedEnvelope task = next_.PopFront();
    task.MoveTo(local_.Allocate(task->type->bytes));
  }
  RefreshNow();
  if (timers_.has_unanchored()) timers_.Anchor(now_);
  if (background_timers_.has_unanchored()) background_timers_.Anchor(now_);
  stats_.busy_nanoseconds.Add((now_ - start).count());
  stats_.busy_since_nanoseconds.set(0);
}

}  // namespace pinwheel
