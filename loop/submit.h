// Runs a computation on a loop from any thread, and gives a future of it.
//
//   std::future<absl::StatusOr<int>> answer = Submit(loop, [] { return 42; });

#ifndef PINWHEEL_LOOP_SUBMIT_H_
#define PINWHEEL_LOOP_SUBMIT_H_

#include <future>
#include <optional>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/internal/loop_internals.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/loop/task.h"

namespace pinwheel {
namespace internal {

// A std::promise that sets kUnavailable if it is destroyed without a result, so
// that the future never throws broken_promise.
template <typename T>
class SubmitPromise {
 public:
  SubmitPromise() = default;
  SubmitPromise(SubmitPromise&& other) noexcept
      : promise_(std::exchange(other.promise_, std::nullopt)) {}
  ~SubmitPromise() {
    if (promise_) SetResult(absl::UnavailableError("the loop has closed"));
  }

  std::future<T> future() { return promise_->get_future(); }

  void SetResult(T outcome) {
    EventLoop::PublishMail();
    promise_->set_value(std::move(outcome));
    promise_.reset();
  }

 private:
  std::optional<std::promise<T>> promise_{std::in_place};
};

template <typename F, typename T>
Task<> Compute(F& compute, SubmitPromise<T>& promise) {
  using Result = std::invoke_result_t<F&>;
  try {
    if constexpr (std::is_same_v<Result, Task<>>) {
      co_await compute();
      promise.SetResult(absl::OkStatus());
    } else if constexpr (std::is_void_v<Result>) {
      compute();
      promise.SetResult(absl::OkStatus());
    } else if constexpr (kIsTask<Result>) {
      promise.SetResult(co_await compute());
    } else {
      promise.SetResult(compute());
    }
  } catch (...) {
    promise.SetResult(absl::InternalError(DescribeCurrentException()));
  }
}

}  // namespace internal

// `compute` returns nothing, a value, a Status or StatusOr, or a Task of one of
// those. The future holds a Status or StatusOr and always becomes ready: with
// the result, kInternal for an exception, or kUnavailable if the loop closes
// first.
template <typename F>
auto Submit(LoopHandle loop, F compute) {
  using Result = typename internal::Awaited<std::invoke_result_t<F&>>::Type;
  internal::SubmitPromise<internal::Outcome<Result>> promise;
  auto future = promise.future();
  auto make_task = [compute = std::move(compute),
                    promise = std::move(promise)]() mutable {
    return internal::Compute(compute, promise);
  };
  loop.Execute([make_task = std::move(make_task)]() mutable {
    LoopInternals(EventLoop::Here()).StartNow(std::move(make_task));
  });
  return future;
}

template <typename F>
auto Submit(EventLoop& loop, F compute) {
  return Submit(loop.handle(), std::move(compute));
}

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_SUBMIT_H_
