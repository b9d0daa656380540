// Runs several awaitables concurrently on behalf of one fiber. WhenAll, WhenAny
// and WithTimeout are built on it.

#ifndef PINWHEEL_LOOP_INTERNAL_FORK_H_
#define PINWHEEL_LOOP_INTERNAL_FORK_H_

#include <coroutine>
#include <cstddef>
#include <exception>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

#include "pinwheel/loop/internal/activity.h"
#include "pinwheel/loop/internal/loop_internals.h"
#include "pinwheel/loop/intrusive_list.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/mailbox/pool.h"

namespace pinwheel::internal {

template <typename A>
auto AwaiterOf(A awaitable) {
  if constexpr (requires { std::move(awaitable).operator co_await(); }) {
    return std::move(awaitable).operator co_await();
  } else if constexpr (requires { operator co_await(std::move(awaitable)); }) {
    return operator co_await(std::move(awaitable));
  } else {
    return awaitable;
  }
}

template <typename A>
concept Awaitable = requires(decltype(AwaiterOf(std::declval<A>())) awaiter) {
  awaiter.await_resume();
};

// What awaiting an A gives, as a value or void.
template <typename A>
using ResultOf =
    std::remove_cvref_t<AwaitResult<decltype(AwaiterOf(std::declval<A>()))>>;

// The same, in a form that can be stored.
template <typename A>
using StoredResultOf = std::conditional_t<std::is_void_v<ResultOf<A>>,
                                          std::monostate, ResultOf<A>>;

// Owns a set of branches, each a coroutine that awaits one awaitable. Awaiting
// the fork waits until `needed` branches have ended or one has thrown.
// Destroying it cancels the unfinished branches.
//
// Each branch has its own FiberState, so that what it waits for and which span
// it is in are tracked separately from the other branches.
class Fork {
 public:
  explicit Fork(size_t needed) : needed_(needed) {}
  Fork(const Fork&) = delete;
  Fork& operator=(const Fork&) = delete;
  ~Fork() {
    DestroyAll(running_);
    DestroyAll(ended_);
  }

  // Runs `awaitable` up to its first suspension, unless the fork is already
  // done. `store` is called with its result, unless the fork is done by then.
  template <typename A, typename Store>
  void Add(A& awaitable, Store store) {
    if (done()) return;
    Run(awaitable, std::move(store));
    RestoreActivity();
  }

  auto operator co_await() { return JoinAwaiter{.fork = *this}; }

 private:
  class BranchPromise;
  struct Branch {
    using promise_type = BranchPromise;
  };

  struct JoinAwaiter {
    bool await_ready() const { return fork.done(); }
    void await_suspend(std::coroutine_handle<> parent) const {
      fork.parent_ = parent;
      fork.fiber_.branches = &fork.running_;
    }
    void await_resume() const {
      fork.RestoreActivity();
      fork.fiber_.branches = nullptr;
      if (fork.exception_) std::rethrow_exception(fork.exception_);
    }
    Fork& fork;
  };

  struct FinalAwaiter : std::suspend_always {
    std::coroutine_handle<> await_suspend(
        std::coroutine_handle<> /*branch*/) const noexcept {
      return fork.done() ? fork.parent_ : std::noop_coroutine();
    }
    Fork& fork;
  };

  class BranchPromise : public FiberState, public mailbox::Pooled {
   public:
    template <typename... Arguments>
    explicit BranchPromise(Fork& fork, const Arguments&... /*unused*/)
        : fork_(fork) {
      owner = fork.fiber_.owner;
      cause = fork.fiber_.cause;
      holds_turn = fork.fiber_.holds_turn;
      fork.running_.PushBack(*this);
      fork.activity_.fiber = this;
    }

    Branch get_return_object() { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    FinalAwaiter final_suspend() noexcept {
      Unlink();
      fork_.ended_.PushBack(*this);
      return {.fork = fork_};
    }
    void return_void() {
      if (!fork_.done()) --fork_.needed_;
    }
    void unhandled_exception() {
      if (!fork_.done()) fork_.exception_ = std::current_exception();
      fork_.needed_ = 0;
    }

   private:
    Fork& fork_;
  };

  // Destroys the newest first.
  static void DestroyAll(IntrusiveList<FiberState>& branches) {
    while (auto* branch = static_cast<BranchPromise*>(branches.back())) {
      std::coroutine_handle<BranchPromise>::from_promise(*branch).destroy();
    }
  }

  void RestoreActivity() {
    activity_.fiber = outer_;
    activity_.trace = trace_;
  }

  bool done() const { return needed_ == 0; }

  // The awaitable is moved into a temporary, so that it is destroyed as soon as
  // it completes or the branch is cancelled.
  template <typename A, typename Store>
  Branch Run(A& awaitable, Store store) {
    if constexpr (std::is_void_v<ResultOf<A>>) {
      co_await A(std::move(awaitable));
      if (!done()) store(std::monostate());
    } else {
      ResultOf<A> value = co_await A(std::move(awaitable));
      if (!done()) store(std::move(value));
    }
  }

  Activity& activity_ = LoopInternals(EventLoop::Here()).activity();
  // Used when the awaiting coroutine is not in a fiber, as happens when it is
  // of another library's coroutine type.
  FiberState fallback_fiber_;
  FiberState* const outer_ = activity_.fiber;
  FiberState& fiber_ = outer_ != nullptr ? *outer_ : fallback_fiber_;
  const TraceContext* const trace_ = activity_.trace;

  size_t needed_;
  IntrusiveList<FiberState> running_;
  IntrusiveList<FiberState> ended_;
  std::coroutine_handle<> parent_ = std::noop_coroutine();
  std::exception_ptr exception_;
};

// A `store` for Fork::Add.
template <typename T>
auto StoreIn(std::optional<T>& place) {
  return [&place](T value) { place.emplace(std::move(value)); };
}

}  // namespace pinwheel::internal

#endif  // PINWHEEL_LOOP_INTERNAL_FORK_H_
