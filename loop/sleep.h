// Pauses a coroutine without blocking its loop.
//
//   co_await Sleep(10ms);
//   co_await Yield();

#ifndef PINWHEEL_LOOP_SLEEP_H_
#define PINWHEEL_LOOP_SLEEP_H_

#include <coroutine>

#include "pinwheel/loop/timer.h"
#include "pinwheel/loop/waiter.h"

namespace pinwheel {

class [[nodiscard]] Sleep final : TimerBase {
 public:
  explicit Sleep(Duration delay)
      : TimerBase(EventLoop::Here()), delay_(delay) {}
  // Like every awaiter, it can be moved until it is awaited.
  Sleep(Sleep&& other) noexcept : Sleep(other.delay_) {}

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> handle) {
    Start(delay_);
    waiter_.Suspend(handle, "a sleep");
  }
  void await_resume() const {}

 private:
  void OnTimer() override { waiter_.Resume(); }

  Duration delay_;
  Waiter waiter_;
};

// Lets everything that is in the loop's local queue run first.
class [[nodiscard]] Yield {
 public:
  Yield() = default;
  Yield(Yield&& /*other*/) noexcept {}

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> handle) {
    waiter_.Suspend(handle, "its turn");
    waiter_.ResumeLater();
  }
  void await_resume() const {}

 private:
  Waiter waiter_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_SLEEP_H_
