// One thread's tasks, timers and descriptors.
//
//   EventLoop loop;
//   loop.Delay(10ms, [] { std::puts("later"); });
//   loop.Post([] { std::puts("first"); });
//   loop.Run();  // Returns when nothing is left to do.
//
// One iteration: poll; ready descriptors; tasks and mail from other threads;
// due timers; due background timers; local tasks; tail tasks. Each phase has a
// budget, so none can starve another.
//
// Methods belong to the loop's thread unless they say otherwise, and abort if
// another calls them. Before Run, that is whichever thread sets the loop up.

#ifndef PINWHEEL_LOOP_EVENT_LOOP_H_
#define PINWHEEL_LOOP_EVENT_LOOP_H_

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/handle_table.h"
#include "pinwheel/loop/internal/activity.h"
#include "pinwheel/loop/internal/extension.h"
#include "pinwheel/loop/internal/fiber.h"
#include "pinwheel/loop/internal/pacer.h"
#include "pinwheel/loop/internal/timer_queue.h"
#include "pinwheel/loop/loop_handle.h"
#include "pinwheel/loop/platform.h"
#include "pinwheel/mailbox/local_queue.h"
#include "pinwheel/mailbox/outbox.h"
#include "pinwheel/mailbox/owned_envelope.h"

namespace pinwheel {

class Channel;
class Waiter;

struct LoopOptions {
  // Must outlive the loop.
  Platform* platform = &Platform::System();
  // The percentage of a busy iteration that goes to I/O, from 1 to 100. A task
  // phase gets time in proportion, but never less than `min_task_time`.
  int io_ratio = 50;
  Duration min_task_time = std::chrono::microseconds(250);
  // Bounds a phase even when the clock stands still.
  uint32_t max_tasks_per_phase = 65536;
  // How long to keep looking for an answer after traffic with another thread,
  // before sleeping. The loop backs off when that does not pay.
  Duration spin_time = std::chrono::microseconds(30);
};

// Running totals, which any thread may read.
struct LoopStats {
  internal::Published<uint64_t> iterations;
  internal::Published<uint64_t> sleeps;
  internal::Published<uint64_t> batches;  // Batches from other threads.
  internal::Published<uint64_t> busy_nanoseconds;
  internal::Published<uint64_t> timers_fired;
  internal::Published<uint64_t> timer_lateness_nanoseconds;
  // Of streams. Bytes are as they cross the socket, so after any encryption.
  internal::Published<uint64_t> connections_opened;
  internal::Published<uint64_t> connections_closed;
  internal::Published<uint64_t> bytes_received;
  internal::Published<uint64_t> bytes_sent;
  // When the current iteration began its work; zero while the loop waits.
  internal::Published<int64_t> busy_since_nanoseconds;
};

// Names a timer that the loop owns. It is harmless once the timer has fired.
enum class TimerId : uint64_t {};

class EventLoop {
 public:
  using Callback = absl::AnyInvocable<void()>;
  using ErrorHandler =
      absl::AnyInvocable<void(std::exception_ptr, std::string_view context)>;

  // How many reads or accepts a handler should make for one event.
  static constexpr int kMaxIoCallsPerEvent = 16;

  explicit EventLoop(LoopOptions options = {});
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  // The loop that this thread is running, or null.
  static EventLoop* Current() { return current_; }
  // The same, for code that makes no sense elsewhere: it aborts off a loop.
  static EventLoop& Here() {
    if (current_ == nullptr) [[unlikely]] {
      DieNotOnLoop();
    }
    return *current_;
  }

  // Runs until Stop, or until no task, ordinary timer, external task, open
  // channel or keep-alive is left. Then the loop closes for good: what is still
  // queued or suspended is destroyed without running.
  void Run();

  // Any thread. The current iteration finishes. It holds if called before Run.
  void Stop();
  // Any thread.
  void KeepAlive(bool keep_alive);

  // The front of the local queue: runs next, while its data is in cache.
  template <typename F>
  void Post(F task) {
    PostEnvelope(mailbox::OwnedEnvelope::OfTask(std::move(task)));
  }
  // The back of the local queue.
  template <typename F>
  void PostLast(F task) {
    CheckThread();
    Append(local_, std::move(task));
  }
  // The back of the local queue, after the next poll.
  template <typename F>
  void PostNext(F task) {
    PostEnvelopeNext(mailbox::OwnedEnvelope::OfTask(std::move(task)));
  }
  // Once, after this iteration's local tasks.
  template <typename F>
  void PostTail(F task) {
    CheckThread();
    Append(tail_, std::move(task));
    ++tail_size_;
  }

  // Any thread. Tasks run in one order for all callers. Returns false, and
  // destroys the task, if the loop has closed. See also submit.h.
  template <typename F>
  bool Execute(F task) const {
    return handle().Execute(std::move(task));
  }
  // Any thread.
  LoopHandle handle() const { return handle_; }

  // Runs the Task<> that `make_task` returns, beginning from the back of the
  // local queue. The callable, and so a lambda's captures, live as long as the
  // task.
  template <typename F>
  void Start(F make_task) {
    PostLast([this, make_task = std::move(make_task)]() mutable {
      RunFiber(std::move(make_task)).Start(fibers_, activity_);
    });
  }

  // See timer.h. A background timer does not keep the loop alive.
  TimerId Schedule(TimePoint deadline, Callback callback);
  TimerId Delay(Duration delay, Callback callback);
  TimerId ScheduleBackground(TimePoint deadline, Callback callback);
  // Returns false if the timer has fired or was cancelled before.
  bool Cancel(TimerId timer);

  // The time as last read, and a fresh reading.
  TimePoint Now() const { return now_; }
  TimePoint RefreshNow() {
    CheckThread();
    return now_ = platform().Now();
  }

  // The iteration in the high 32 bits, and in the low 32 the number of local
  // and timer tasks that have run in it.
  uint64_t Tick() const { return (stats_.iterations.get() << 32) | tasks_run_; }

  // Seeded by the platform, so a simulation repeats it. Not for secrets.
  uint64_t Random();

  // Gets whatever a task or callback throws. The default logs it.
  void SetErrorHandler(ErrorHandler handler);

  // For a transport, which adds its connections and bytes to the totals.
  LoopStats& mutable_stats() { return stats_; }

  // Any thread.
  Platform& platform() const { return *options_.platform; }
  const LoopStats& stats() const { return stats_; }

  void CheckThread() const {
    if (current_ != this) [[unlikely]] {
      CheckNotRunning();
    }
  }

  // Sends off the mail that the calling thread's loop has collected for other
  // loops. Call it before signalling another thread by means of your own, so
  // that nothing which that thread then sends can overtake the mail.
  static void PublishMail() {
    if (current_ != nullptr) current_->outbox_.Publish();
  }

 private:
  friend class Channel;
  friend class ExternalTask;
  friend class LoopInternals;
  friend class TimerBase;
  friend class Waiter;

  class PhaseBudget;
  class RunScope;
  class OwnedTimer;

  [[noreturn]] static void DieNotOnLoop();
  void CheckNotRunning() const;

  template <typename F>
  static void Append(mailbox::LocalQueue& queue, F&& task) {
    mailbox::Payload<F>::Build(
        mailbox::kTaskType<F>, 0, std::forward<F>(task),
        [&] { return queue.Allocate(mailbox::Payload<F>::kBytes); });
  }
  void PostEnvelope(mailbox::OwnedEnvelope envelope) {
    CheckThread();
    front_.PushFront(std::move(envelope));
  }
  void PostEnvelopeNext(mailbox::OwnedEnvelope envelope) {
    CheckThread();
    next_.PushBack(std::move(envelope));
  }

  template <typename F>
  internal::Fiber RunFiber(F make_task) {
    try {
      co_await make_task();
    } catch (...) {
      ReportException("a coroutine");
    }
  }

  // One iteration, in iteration.cc.
  bool HasLocalTasks() const;
  bool ShouldExit();
  TimePoint NextDeadline();
  void Iterate(bool may_block);
  std::span<const Selector::Event> Poll(bool may_block);
  std::span<const Selector::Event> PollWithoutBlocking();
  bool Spin(std::span<const Selector::Event>& events);
  bool RunInbox(PhaseBudget budget);
  void RunTimers(internal::TimerQueue& timers, PhaseBudget budget);
  void RunLocalTasks(PhaseBudget budget);
  bool RunRound(uint32_t tasks);
  void RunPacedLocalTasks();
  void RunTailTasks();
  void PublishOutbox();
  void FinishIteration(TimePoint start);

  // Hands the exception being handled to the error handler.
  void ReportException(std::string_view context);
  void Close();
  void DropWork();

  static inline constinit thread_local EventLoop* current_ = nullptr;

  // What every message touches comes first.
  mailbox::LocalQueue local_;
  mailbox::EnvelopeList front_;
  internal::Activity activity_;
  uint32_t tasks_run_ = 0;
  mailbox::Outbox outbox_;
  TimePoint now_;

  mailbox::EnvelopeList next_;
  mailbox::LocalQueue tail_;
  size_t tail_size_ = 0;

  const LoopOptions options_;
  const std::unique_ptr<Selector> selector_;
  mailbox::Inbox& inbox_;
  internal::Extension* extension_ = nullptr;
  internal::Pacer* pacer_ = nullptr;
  internal::SleepObserver* sleep_observer_ = nullptr;
  ErrorHandler error_handler_;
  uint64_t random_state_;
  bool closed_ = false;

  bool should_spin_ = false;
  uint32_t spins_to_skip_ = 0;
  uint32_t spin_backoff_ = 0;

  HandleTable<Channel> channels_;
  HandleTable<Waiter> waiters_;
  HandleTable<OwnedTimer> owned_timers_;
  IntrusiveList<internal::FiberState> fibers_;
  LoopStats stats_;

  internal::TimerQueue timers_;
  internal::TimerQueue background_timers_;

  // Other threads use these.
  const LoopHandle handle_;
  std::atomic<bool> running_ = false;
  std::atomic<bool> stop_requested_ = false;
  std::atomic<bool> keep_alive_ = false;
  std::atomic<int64_t> external_tasks_ = 0;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_EVENT_LOOP_H_
