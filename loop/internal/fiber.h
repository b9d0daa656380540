// A fiber is a top-level coroutine, which nothing awaits, together with the
// chain of Tasks that it is awaiting. It corresponds to a spawned task in
// Tokio. It has no stack of its own, and it runs on one loop.
//
// Whoever starts a fiber keeps it in a list, from which it removes itself when
// it ends. Cancelling a fiber destroys its coroutine frame, and with it the
// tasks and awaiters inside. Its body must catch every exception.

#ifndef PINWHEEL_LOOP_INTERNAL_FIBER_H_
#define PINWHEEL_LOOP_INTERNAL_FIBER_H_

#include <coroutine>
#include <exception>

#include "pinwheel/loop/internal/activity.h"
#include "pinwheel/loop/intrusive_list.h"
#include "pinwheel/mailbox/pool.h"

#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 13
#error \
    "Pinwheel needs GCC 13 or clang: GCC 12 frees members of a temporary twice in `co_await f(T{a, b})`."
#endif

namespace pinwheel::internal {

class [[nodiscard]] Fiber {
 public:
  struct promise_type : FiberState, mailbox::Pooled {
    Fiber get_return_object() { return Fiber(*this); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };

  FiberState& state() const { return promise_; }

  // Runs the fiber up to its first suspension. It inherits the owner, the cause
  // and the trace of the current activity.
  void Start(IntrusiveList<FiberState>& fibers, Activity& activity) {
    promise_.owner = activity.owner.get();
    promise_.cause = activity.cause.get();
    if (activity.trace != nullptr) promise_.trace = *activity.trace;
    fibers.PushBack(promise_);
    const FiberScope scope(activity, &promise_);
    Handle::from_promise(promise_).resume();
  }

  // The fiber must not be running.
  static void Cancel(FiberState& fiber) {
    Handle::from_promise(static_cast<promise_type&>(fiber)).destroy();
  }

  // Cancels the newest first, since it may refer to an older one's frame.
  static void CancelAll(IntrusiveList<FiberState>& fibers) {
    while (!fibers.empty()) Cancel(*fibers.back());
  }

 private:
  using Handle = std::coroutine_handle<promise_type>;

  explicit Fiber(promise_type& promise) : promise_(promise) {}

  promise_type& promise_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_LOOP_INTERNAL_FIBER_H_
