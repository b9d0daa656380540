#include "pinwheel/loop/internal/loop_internals.h"

namespace pinwheel {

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
