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

  // Runs the coroutine now, which usually destroys this waiter. Call it only
  // straight from the loop (a task, a timer or an I/O callback): code further
  // up the stack could be cancelled by what the coroutine does.
  void Resume() {
    Unschedule();
    const internal::FiberScope scope(loop_->activity_, fiber_);
    if (fiber_ != nullptr) loop_->activity_.trace = trace_;
    std::exchange(handle_, {}).resume();
  }

  // Resumes from the back of the loop's queue, unless cancelled first. It is
  // safe anywhere on the loop's thread, and does nothing if none is waiting.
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
  // In the fiber, or in a Span among the suspended frames.
  const TraceContext* trace_ = nullptr;
  uint64_t scheduled_ = 0;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_WAITER_H_
