// Coroutines that an ordinary object owns. They belong to no actor, so they can
// outlive the one that started them, and they are cancelled with the group.
//
//   uploads_.Start([this]() -> Task<> { co_await SendBody(); });

#ifndef PINWHEEL_LOOP_TASK_GROUP_H_
#define PINWHEEL_LOOP_TASK_GROUP_H_

#include <utility>

#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/internal/activity.h"
#include "pinwheel/loop/internal/fiber.h"
#include "pinwheel/loop/internal/loop_internals.h"
#include "pinwheel/loop/intrusive_list.h"

namespace pinwheel {

// Use it on one loop's thread.
class TaskGroup {
 public:
  TaskGroup() = default;
  // Cancels the tasks, the newest first. None of them may be running.
  ~TaskGroup() { internal::Fiber::CancelAll(fibers_); }

  // Runs the Task<> that `make_task` returns, beginning within this call and in
  // the caller's trace. The callable lives as long as the task. An exception
  // goes to the loop's error handler.
  template <typename F>
  void Start(F make_task) {
    LoopInternals loop(EventLoop::Here());
    internal::Activity& activity = loop.activity();
    internal::FiberState ownerless;
    if (activity.trace != nullptr) ownerless.trace = *activity.trace;
    const internal::FiberScope scope(activity, &ownerless);
    loop.MakeFiber(std::move(make_task)).Start(fibers_, activity);
  }

  // Whether every task has ended.
  bool empty() const { return fibers_.empty(); }

 private:
  IntrusiveList<internal::FiberState> fibers_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_TASK_GROUP_H_
