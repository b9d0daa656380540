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
// Unless a method says "any thread", it must be called on the loop's thread,
// and aborts if another thread calls it while the loop runs. Before Run, the
// thread that sets the loop up may call it.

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
  // Limits a phase even if the clock does not advance, as under a fake clock.
  uint32_t max_tasks_per_phase = 65536;
  // After exchanging messages with another thread, the loop busy-polls for this
  // long before it sleeps, because a reply is likely. It does so less often
  // when the polling finds nothing.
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
  // These four count stream connections. Bytes are counted at the socket, so
  // they are the encrypted bytes if the connection is encrypted.
  internal::Published<uint64_t> connections_opened;
  internal::Published<uint64_t> connections_closed;
  internal::Published<uint64_t> bytes_received;
  internal::Published<uint64_t> bytes_sent;
  // When the current iteration began its work; zero while the loop waits.
  internal::Published<int64_t> busy_since_nanoseconds;
};

// Identifies a timer that the loop owns. It is safe to pass to Cancel even
// after the timer has fired.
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
  // The same, for code that requires a loop. It aborts if there is none.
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

  // Any thread. Run returns after the current iteration. If Run has not been
  // called yet, it will return at once.
  void Stop();
  // Any thread.
  void KeepAlive(bool keep_alive);

  // Adds a task at the front of the local queue, so that it runs next, while
  // its data is still in cache.
  template <typename F>
  void Post(F task) {
    PostEnvelope(mailbox::OwnedEnvelope::OfTask(std::move(task)));
  }
  // Adds a task at the back of the local queue.
  template <typename F>
  void PostLast(F task) {
    CheckThread();
    Append(local_, std::move(task));
  }
  // Adds a task at the back of the local queue when this iteration ends, so
  // that it runs after the next poll.
  template <typename F>
  void PostNext(F task) {
    PostEnvelopeNext(mailbox::OwnedEnvelope::OfTask(std::move(task)));
  }
  // Runs a task once, after this iteration's local tasks.
  template <typename F>
  void PostTail(F task) {
    CheckThread();
    Append(tail_, std::move(task));
    ++tail_size_;
  }

  // Any thread. If one call happens before another, even on a different thread,
  // its task runs first. Returns false, and destroys the task, if the loop has
  // closed. See also submit.h.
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

  // Now returns the time at which the loop last read the clock. RefreshNow
  // reads the clock again.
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

  // Lets a network transport add its connections and bytes to the totals.
  LoopStats& mutable_stats() { return stats_; }

  // Any thread.
  Platform& platform() const { return *options_.platform; }
  const LoopStats& stats() const { return stats_; }

  void CheckThread() const {
    if (current_ != this) [[unlikely]] {
      CheckNotRunning();
    }
  }

  // Sends the messages that the calling thread's loop has buffered for other
  // loops. Call it before you signal another thread by some other means, such
  // as a promise or a condition variable. Otherwise a message that the thread
  // sends in response could overtake the buffered ones.
  static void PublishMail() { mailbox::Outbox::PublishCurrent(); }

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

  // The members that every message touches come first, to share cache lines.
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

  // Set by traffic with another thread, which makes a quick reply likely.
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

// Makes a loop the calling thread's current one for a scope.
class EventLoop::RunScope {
 public:
  explicit RunScope(EventLoop& loop);
  RunScope(const RunScope&) = delete;
  RunScope& operator=(const RunScope&) = delete;
  ~RunScope();

 private:
  EventLoop& loop_;
  EventLoop* const outer_;
};

// Keeps a loop alive while another thread works for it. Any thread may create
// or destroy one, and it may outlive a loop that was stopped.
//
//   std::thread([task = ExternalTask(loop)] {
//     task.loop().Execute([result = Compute()] { Use(result); });
//   }).detach();
class ExternalTask {
 public:
  explicit ExternalTask(EventLoop& loop);
  ExternalTask(ExternalTask&& other) noexcept
      : loop_(std::exchange(other.loop_, {})) {}
  ExternalTask& operator=(ExternalTask other) noexcept {
    std::swap(loop_, other.loop_);
    return *this;
  }
  ~ExternalTask();

  const LoopHandle& loop() const { return loop_; }

 private:
  LoopHandle loop_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_EVENT_LOOP_H_
