// EventLoop's construction, shutdown and public operations. The iteration
// itself is in iteration.cc.

#include "pinwheel/loop/event_loop.h"

#include <string>

#include "pinwheel/loop/channel.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/loop/timer.h"

namespace pinwheel {
namespace {

LoopOptions Validated(LoopOptions options) {
  if (options.io_ratio < 1 || options.io_ratio > 100) {
    throw std::invalid_argument("LoopOptions::io_ratio must be from 1 to 100");
  }
  if (options.max_tasks_per_phase == 0) {
    throw std::invalid_argument("LoopOptions::max_tasks_per_phase is zero");
  }
  return options;
}

void LogException(std::string_view context) {
  Log(Severity::kError,
      std::string(context) + " threw: " + DescribeCurrentException());
}

}  // namespace

// The timer behind a TimerId. It deletes itself when it fires.
class EventLoop::OwnedTimer final : public TimerBase, public mailbox::Pooled {
 public:
  static TimerId Create(EventLoop& loop, Kind kind, TimePoint deadline,
                        Callback callback) {
    loop.CheckThread();
    if (loop.closed_) return {};
    auto* timer = new OwnedTimer(loop, kind, std::move(callback));
    timer->StartAt(deadline);
    return TimerId{timer->id_};
  }

  ~OwnedTimer() { loop().owned_timers_.Remove(id_); }

  // Deletes the timer and returns its callback. The callback and the
  // destructors of its captures may call Cancel, so the timer must be
  // completely gone before they run.
  Callback Dispose() {
    Callback callback = std::move(callback_);
    delete this;
    return callback;
  }

 private:
  OwnedTimer(EventLoop& loop, Kind kind, Callback callback)
      : TimerBase(loop, kind),
        callback_(std::move(callback)),
        id_(loop.owned_timers_.Add(this)) {}

  void OnTimer() override { Dispose()(); }

  Callback callback_;
  uint64_t id_;
};

EventLoop::EventLoop(LoopOptions options)
    : now_(options.platform->Now()),
      options_(Validated(options)),
      selector_(platform().NewSelector()),
      inbox_(mailbox::Inbox::Open(*selector_)),
      random_state_(platform().RandomSeed()),
      handle_(inbox_) {}

EventLoop::~EventLoop() {
  Close();
  // Any task that is left was queued after the loop had closed. It is destroyed
  // here, while all members still exist, because its destructor may call the
  // loop.
  if (HasLocalTasks()) {
    const RunScope scope(*this);
    DropWork();
  }
  channels_.ForEach([](Channel& channel) { channel.Close(); });
  timers_.Clear();
  background_timers_.Clear();
  inbox_.Release();
}

void EventLoop::Run() {
  if (!closed_) {
    const RunScope scope(*this);
    while (!ShouldExit()) Iterate(/*may_block=*/true);
  }
  Close();
}

void EventLoop::Close() {
  if (closed_) return;
  const RunScope scope(*this);
  closed_ = true;
  inbox_.Close();
  if (extension_ != nullptr) extension_->OnClose();
  DropWork();
}

// Repeats until nothing is left, because the destructors may queue more work.
void EventLoop::DropWork() {
  do {
    internal::Fiber::CancelAll(fibers_);
    owned_timers_.ForEach([](OwnedTimer& timer) { timer.Dispose(); });
    front_.Clear();
    local_.Clear();
    next_.Clear();
    tail_.Clear();
    outbox_.Publish();
  } while (HasLocalTasks());
}

// Another thread may destroy the loop as soon as the flag is set, so the
// wake-up is sent through a copy of the handle.
void EventLoop::Stop() {
  const LoopHandle loop = handle_;
  stop_requested_ = true;
  loop.Send({});
}

void EventLoop::KeepAlive(bool keep_alive) {
  const LoopHandle loop = handle_;
  keep_alive_ = keep_alive;
  loop.Send({});
}

TimerId EventLoop::Schedule(TimePoint deadline, Callback callback) {
  return OwnedTimer::Create(*this, Timer::kKeepsLoopAlive, deadline,
                            std::move(callback));
}

TimerId EventLoop::Delay(Duration delay, Callback callback) {
  return Schedule(Later(RefreshNow(), delay), std::move(callback));
}

TimerId EventLoop::ScheduleBackground(TimePoint deadline, Callback callback) {
  return OwnedTimer::Create(*this, Timer::kBackground, deadline,
                            std::move(callback));
}

bool EventLoop::Cancel(TimerId timer) {
  CheckThread();
  OwnedTimer* owned = owned_timers_.Find(static_cast<uint64_t>(timer));
  if (owned == nullptr) return false;
  owned->Dispose();
  return true;
}

// SplitMix64.
uint64_t EventLoop::Random() {
  CheckThread();
  uint64_t bits = random_state_ += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

void EventLoop::SetErrorHandler(ErrorHandler handler) {
  CheckThread();
  error_handler_ = std::move(handler);
}

void EventLoop::ReportException(std::string_view context) {
  if (!error_handler_) return LogException(context);
  try {
    error_handler_(std::current_exception(), context);
  } catch (...) {
    LogException("the error handler");
  }
}

void EventLoop::DieNotOnLoop() {
  FatalError("this call needs an event loop's thread, and was made off one");
}

void EventLoop::CheckNotRunning() const {
  if (!running_) return;
  FatalError(
      "a loop-only call was made from another thread; pass it to Execute");
}

EventLoop::RunScope::RunScope(EventLoop& loop) : loop_(loop), outer_(current_) {
  if (loop_.running_.exchange(true)) {
    FatalError("an EventLoop was run or destroyed while it was running");
  }
  PublishMail();
  if (outer_ != nullptr && outer_->extension_ != nullptr) {
    outer_->extension_->OnLeave();
  }
  current_ = &loop_;
  mailbox::Outbox::SetCurrent(&loop_.outbox_);
  if (loop_.extension_ != nullptr) loop_.extension_->OnEnter();
}

EventLoop::RunScope::~RunScope() {
  if (loop_.extension_ != nullptr) loop_.extension_->OnLeave();
  loop_.running_ = false;
  current_ = outer_;
  mailbox::Outbox::SetCurrent(outer_ != nullptr ? &outer_->outbox_ : nullptr);
  if (outer_ != nullptr && outer_->extension_ != nullptr) {
    outer_->extension_->OnEnter();
  }
}

ExternalTask::ExternalTask(EventLoop& loop) : loop_(loop.handle()) {
  ++loop.external_tasks_;
}

// The count is decremented by a task on the loop, so that the loop stays alive
// until it has run everything that was sent before.
ExternalTask::~ExternalTask() {
  loop_.Execute([] { --EventLoop::Current()->external_tasks_; });
}

}  // namespace pinwheel
