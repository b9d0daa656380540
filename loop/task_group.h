// Runs coroutines in the background on behalf of an ordinary object, and
// cancels them when that object is destroyed. They belong to no actor, so they
// can outlive the actor that started them.
//
//   class Uploader {
//    public:
//     void Upload(std::string body) {
//       tasks_.Start([this, body]() -> Task<> { co_await Send(body); });
//     }
//
//    private:
//     Connection connection_;
//     TaskGroup tasks_;  // Last, so that its tasks are cancelled first.
//   };

#ifndef PINWHEEL_LOOP_TASK_GROUP_H_
#define PINWHEEL_LOOP_TASK_GROUP_H_

#include <utility>

#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/internal/activity.h"
#include "pinwheel/loop/internal/fiber.h"
#include "pinwheel/loop/internal/loop_internals.h"
#include "pinwheel/loop/intrusive_list.h"

namespace pinwheel {

// Use it on one loop's thread. Closing the loop does not cancel the group's
// tasks, so a group with unfinished tasks must be destroyed before the loop is.
class TaskGroup {
 public:
  TaskGroup() = default;
  // Cancels the tasks, the newest first. None of them may be running, so a task
  // must not destroy its own group.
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
