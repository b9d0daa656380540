#include "pinwheel/loop/internal/loop_internals.h"

#include "pinwheel/loop/log.h"

namespace pinwheel {

EventLoop::RunScope::RunScope(EventLoop& loop) : loop_(loop), outer_(current_) {
  if (loop_.running_.exchange(true)) {
    FatalError("an EventLoop was run or destroyed while it was running");
  }
  PublishMail();
  if (outer_ != nullptr && outer_->extension_ != nullptr) {
    outer_->extension_->OnLeave();
  }
  current_ = &loop_;
  if (loop_.extension_ != nullptr) loop_.extension_->OnEnter();
}

EventLoop::RunScope::~RunScope() {
  if (loop_.extension_ != nullptr) loop_.extension_->OnLeave();
  loop_.running_ = false;
  current_ = outer_;
  if (outer_ != nullptr && outer_->extension_ != nullptr) {
    outer_->extension_->OnEnter();
  }
}

bool LoopInternals::Step() {
  if (loop_.closed_ || loop_.ShouldExit()) {
    loop_.Close();
    return false;
  }
  const EventLoop::RunScope scope(loop_);
  loop_.Iterate(/*may_block=*/false);
  return true;
}

TimePoint LoopInternals::NextWork() {
  if (loop_.closed_) return TimePoint::max();
  if (loop_.stop_requested_ || loop_.HasLocalTasks() ||
      loop_.inbox_.pending() || loop_.timers_.has_unanchored() ||
      loop_.background_timers_.has_unanchored()) {
    return TimePoint::min();
  }
  return loop_.NextDeadline();
}

}  // namespace pinwheel
