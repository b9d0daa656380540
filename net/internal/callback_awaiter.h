// Lets a coroutine await a callback. The callback must be called once, directly
// from the loop, and the awaiter must outlive whatever holds the callback.

#ifndef PINWHEEL_NET_INTERNAL_CALLBACK_AWAITER_H_
#define PINWHEEL_NET_INTERNAL_CALLBACK_AWAITER_H_

#include <coroutine>
#include <utility>

#include "pinwheel/loop/waiter.h"

namespace pinwheel::internal {

template <typename Result>
class CallbackAwaiter {
 public:
  // `what` is as for Waiter::Suspend.
  explicit CallbackAwaiter(const char* what) : what_(what) {}

  auto callback() {
    return [this](Result result) {
      result_ = std::move(result);
      waiter_.Resume();
    };
  }

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> handle) {
    waiter_.Suspend(handle, what_);
  }
  Result await_resume() { return std::move(result_); }

 private:
  const char* what_;
  Result result_;
  Waiter waiter_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_NET_INTERNAL_CALLBACK_AWAITER_H_
