// Task<T>: a coroutine that starts when it is awaited.
//
//   Task<absl::StatusOr<int>> Total(Ref<Counter> counter) {
//     int total = co_await OrReturn(co_await counter.Ask(Get{}));
//     co_return total + 1;
//   }
//
// Destroying a suspended task cancels it: its locals are destroyed, and what it
// awaits is withdrawn. An exception passes to the awaiter.

#ifndef PINWHEEL_LOOP_TASK_H_
#define PINWHEEL_LOOP_TASK_H_

#include <coroutine>
#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "pinwheel/loop/internal/fiber.h"
#include "pinwheel/mailbox/pool.h"

namespace pinwheel {
namespace internal {

class PromiseBase : public mailbox::Pooled {
 public:
  std::suspend_always initial_suspend() noexcept { return {}; }
  auto final_suspend() noexcept { return Final{.promise = *this}; }
  void unhandled_exception() { exception_ = std::current_exception(); }

  // Marks the task as ended, and returns the coroutine to resume next.
  std::coroutine_handle<> Finish() {
    finished_ = true;
    return awaiter_;
  }

  // Returns false if the task has ended already.
  bool SetAwaiter(std::coroutine_handle<> awaiter) {
    awaiter_ = awaiter;
    return !finished_;
  }

 protected:
  void RethrowIfFailed() const {
    if (exception_) std::rethrow_exception(exception_);
  }

 private:
  struct Final : std::suspend_always {
    std::coroutine_handle<> await_suspend(
        std::coroutine_handle<> /*self*/) noexcept {
      return promise.Finish();
    }
    PromiseBase& promise;
  };

  std::coroutine_handle<> awaiter_ = std::noop_coroutine();
  std::exception_ptr exception_;
  bool finished_ = false;
};

template <typename T>
class Promise : public PromiseBase {
 public:
  template <typename U = T>
  void return_value(U&& value) {
    value_.emplace(std::forward<U>(value));
  }
  T TakeResult() {
    RethrowIfFailed();
    return *std::move(value_);
  }

 private:
  std::optional<T> value_;
};

template <>
class Promise<void> : public PromiseBase {
 public:
  void return_void() {}
  void TakeResult() const { RethrowIfFailed(); }
};

}  // namespace internal

template <typename T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type : internal::Promise<T> {
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
  };

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Task& operator=(Task other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Task() {
    if (handle_) handle_.destroy();
  }

  // A task may be awaited only once. If it ends without suspending, control
  // returns to the awaiter by an ordinary return and not by symmetric transfer.
  // So a loop over such tasks runs in constant stack space even if the compiler
  // does not emit tail calls.
  bool await_ready() const { return false; }
  bool await_suspend(std::coroutine_handle<> awaiter) {
    handle_.resume();
    return handle_.promise().SetAwaiter(awaiter);
  }
  T await_resume() { return handle_.promise().TakeResult(); }

 private:
  using Handle = std::coroutine_handle<promise_type>;

  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

// Whether T is a Task, for code that takes plain functions and coroutines
// alike.
template <typename T>
inline constexpr bool kIsTask = false;
template <typename T>
inline constexpr bool kIsTask<Task<T>> = true;

namespace internal {

// The result type of a function that may be a coroutine: T for a Task<T>, and
// any other type unchanged.
template <typename T>
struct Awaited {
  using Type = T;
};
template <typename T>
struct Awaited<Task<T>> {
  using Type = T;
};

template <typename T>
inline constexpr bool kIsStatusOr = false;
template <typename T>
inline constexpr bool kIsStatusOr<absl::StatusOr<T>> = true;

// Whether a T can carry an error.
template <typename T>
inline constexpr bool kIsFallible =
    kIsStatusOr<T> || std::is_same_v<T, absl::Status>;

// What `co_await` gives for an awaiter.
template <typename Awaiter>
using AwaitResult = decltype(std::declval<Awaiter&>().await_resume());

// The type that holds either a T or an error. It is Status for void, T itself
// if that is a Status or StatusOr, and otherwise StatusOr<T>.
template <typename T>
using Outcome = std::conditional_t<
    kIsFallible<T>, T,
    std::conditional_t<std::is_void_v<T>, absl::Status, absl::StatusOr<T>>>;

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

template <typename Result>
class [[nodiscard]] OrReturnAwaiter {
 public:
  explicit OrReturnAwaiter(Result result) : result_(std::move(result)) {}

  bool await_ready() const { return result_.ok(); }
  template <typename P>
  std::coroutine_handle<> await_suspend(std::coroutine_handle<P> task) {
    static_assert(
        requires { task.promise().return_value(absl::Status()); },
        "OrReturn needs a Task<absl::Status> or a Task<absl::StatusOr<T>>");
    task.promise().return_value(StatusOf(result_));
    return task.promise().Finish();
  }
  auto await_resume() {
    if constexpr (kIsStatusOr<Result>) return *std::move(result_);
  }

 private:
  Result result_;
};

}  // namespace internal

// `co_await OrReturn(result)` gives the value of a StatusOr, or nothing for a
// Status. On an error, the calling task returns that error instead.
template <typename Result>
  requires internal::kIsFallible<Result>
auto OrReturn(Result result) {
  return internal::OrReturnAwaiter<Result>(std::move(result));
}

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_TASK_H_
