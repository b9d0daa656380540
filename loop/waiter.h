// The building block of an awaitable: one suspended coroutine, and the means to
// resume it with its actor and trace in place.
//
//   void await_suspend(std::coroutine_handle<> handle) {
//     waiter_.Suspend(handle, "the door");
//   }
//   void OnDoorOpened() { waiter_.ResumeLater(); }
//
// Keep the Waiter in the awaiter, so that cancelling the coroutine destroys it.

#ifndef PINWHEEL_LOOP_WAITER_H_
#define PINWHEEL_LOOP_WAITER_H_

#include <coroutine>
#include <cstdint>
#include <utility>

#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/internal/activity.h"

namespace pinwheel {

class Waiter {
 public:
  Waiter() = default;
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter() { Unschedule(); }

  // `what` is a string literal that reports show as the thing awaited. `whom`
  // is the id of the actor that can end the wait, if there is one.
  void Suspend(std::coroutine_handle<> handle, const char* what,
               uint64_t whom = 0) {
    loop_ = &EventLoop::Here();
    handle_ = handle;
    fiber_ = loop_->activity_.fiber;
    trace_ = loop_->activity_.trace;
    if (fiber_ != nullptr) fiber_->wait = {what, whom, loop_->Now()};
  }

  bool waiting() const { return static_cast<bool>(handle_); }

  // Resumes the coroutine within this call, which usually destroys this waiter.
  // Call it only directly from a task, a timer or an I/O callback. From
  // anywhere deeper, the resumed coroutine could cancel, and so destroy, a
  // caller that is still on the stack.
  void Resume() {
    Unschedule();
    const internal::FiberScope scope(loop_->activity_, fiber_);
    if (fiber_ != nullptr) loop_->activity_.trace = trace_;
    std::exchange(handle_, {}).resume();
  }

  // Schedules the coroutine to resume from the back of the local queue, unless
  // it is cancelled first. It is safe to call anywhere on the loop's thread,
  // and does nothing if no coroutine is waiting.
  void ResumeLater() {
    if (!waiting() || scheduled_ != 0) return;
    scheduled_ = loop_->waiters_.Add(this);
    loop_->PostLast([loop = loop_, scheduled = scheduled_] {
      if (Waiter* waiter = loop->waiters_.Find(scheduled)) waiter->Resume();
    });
  }

 private:
  void Unschedule() {
    if (scheduled_ != 0) loop_->waiters_.Remove(std::exchange(scheduled_, 0));
  }

  EventLoop* loop_ = nullptr;
  std::coroutine_handle<> handle_;
  internal::FiberState* fiber_ = nullptr;
  // Points into the fiber's state, or into a Span in one of the suspended
  // frames, so it stays valid while the coroutine is suspended.
  const TraceContext* trace_ = nullptr;
  uint64_t scheduled_ = 0;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_WAITER_H_
