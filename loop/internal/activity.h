// What a loop is running, and on whose behalf.

#ifndef PINWHEEL_LOOP_INTERNAL_ACTIVITY_H_
#define PINWHEEL_LOOP_INTERNAL_ACTIVITY_H_

#include <atomic>
#include <cstdint>
#include <optional>

#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/intrusive_list.h"
#include "pinwheel/loop/trace_context.h"
#include "pinwheel/mailbox/envelope.h"

namespace pinwheel::internal {

// A value that one thread writes and any thread may read, at the cost of a
// plain load or store. It orders nothing.
template <typename T>
class Published {
 public:
  constexpr Published() = default;
  T get() const { return value_.load(std::memory_order_relaxed); }
  void set(T value) { value_.store(value, std::memory_order_relaxed); }
  void Add(T amount) { set(get() + amount); }

 private:
  std::atomic<T> value_ = T{};
};

// What a suspended coroutine is waiting for.
struct Wait {
  const char* what = "a coroutine";  // A string literal.
  uint64_t whom = 0;                 // The actor that can end the wait, if any.
  TimePoint since;
};

// What one chain of coroutines carries across its suspensions.
struct FiberState : IntrusiveNode {
  // What it waits for, or else what its newest unfinished branch does.
  const Wait& current_wait() const {
    return branches == nullptr ? wait : branches->back()->current_wait();
  }

  uint64_t owner = 0;
  // The message that began the fiber, if one did.
  const mailbox::EnvelopeType* cause = nullptr;
  // Whether its owner takes no mail until it ends.
  bool exclusive = false;
  std::optional<TraceContext> trace;
  Wait wait;
  // While it waits for some, of which there is then at least one. See fork.h.
  const IntrusiveList<FiberState>* branches = nullptr;
};

// Written by the loop's thread. A watchdog may read the published parts.
struct Activity {
  // An actor's id, or zero. The loop clears it after each local task.
  Published<uint64_t> owner;
  // The envelope that began the work. It means something only with an owner.
  Published<const mailbox::EnvelopeType*> cause;
  FiberState* fiber = nullptr;
  const TraceContext* trace = nullptr;
};

// Makes a fiber the current activity for a scope.
class FiberScope {
 public:
  FiberScope(Activity& activity, FiberState* fiber)
      : activity_(activity),
        owner_(activity.owner.get()),
        cause_(activity.cause.get()),
        fiber_(activity.fiber),
        trace_(activity.trace) {
    if (fiber == nullptr) return;
    Set(fiber->owner, fiber->cause, fiber,
        fiber->trace ? &*fiber->trace : nullptr);
  }
  FiberScope(const FiberScope&) = delete;
  FiberScope& operator=(const FiberScope&) = delete;
  ~FiberScope() { Set(owner_, cause_, fiber_, trace_); }

 private:
  void Set(uint64_t owner, const mailbox::EnvelopeType* cause,
           FiberState* fiber, const TraceContext* trace) {
    activity_.owner.set(owner);
    activity_.cause.set(cause);
    activity_.fiber = fiber;
    activity_.trace = trace;
  }

  Activity& activity_;
  uint64_t owner_;
  const mailbox::EnvelopeType* cause_;
  FiberState* fiber_;
  const TraceContext* trace_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_LOOP_INTERNAL_ACTIVITY_H_
