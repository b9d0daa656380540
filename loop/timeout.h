// Puts a time limit on any awaitable.
//
//   absl::StatusOr<Page> page = co_await WithTimeout(Fetch(url), 2s);

#ifndef PINWHEEL_LOOP_TIMEOUT_H_
#define PINWHEEL_LOOP_TIMEOUT_H_

#include <coroutine>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

#include "absl/status/status.h"
#include "pinwheel/loop/internal/fork.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/loop/timer.h"
#include "pinwheel/loop/waiter.h"

namespace pinwheel {
namespace internal {

// Like Sleep, with two differences. It uses a coarse timer, to avoid reading
// the clock. And it resumes from the back of the local queue, so that a result
// which is already queued there wins over the timeout.
class TimeoutAwaiter final : TimerBase {
 public:
  explicit TimeoutAwaiter(Duration delay)
      : TimerBase(EventLoop::Here()), delay_(delay) {}
  TimeoutAwaiter(TimeoutAwaiter&& other) noexcept
      : TimeoutAwaiter(other.delay_) {}

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> handle) {
    if (delay_ != kForever) StartCoarse(delay_);
    waiter_.Suspend(handle, "a timeout");
  }
  void await_resume() const {}

 private:
  void OnTimer() override { waiter_.ResumeLater(); }

  Duration delay_;
  Waiter waiter_;
};

}  // namespace internal

// Gives the awaitable's result as a Status or StatusOr. When the time is up, it
// cancels the awaitable and gives kDeadlineExceeded.
template <internal::Awaitable A>
Task<internal::Outcome<internal::ResultOf<A>>> WithTimeout(A awaitable,
                                                           Duration timeout) {
  std::optional<internal::StoredResultOf<A>> value;
  internal::TimeoutAwaiter expiry(timeout);
  internal::Fork fork(1);
  // Diagnostic reports show what the newest branch waits for. The timeout is
  // added first so that they show the awaitable.
  fork.Add(expiry, [](std::monostate /*nothing*/) {});
  fork.Add(awaitable, internal::StoreIn(value));
  co_await fork;
  if (!value) {
    co_return absl::DeadlineExceededError("timed out after " +
                                          ToString(timeout));
  }
  if constexpr (std::is_void_v<internal::ResultOf<A>>) {
    co_return absl::OkStatus();
  } else {
    co_return *std::move(value);
  }
}

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_TIMEOUT_H_
