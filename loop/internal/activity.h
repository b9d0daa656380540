// Tracks what a loop is running: for which actor, because of which message, and
// in which trace.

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
// plain load or store. Accesses are relaxed, so they do not synchronise any
// other memory.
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

// The context of a fiber (see fiber.h), which is restored each time it resumes.
struct FiberState : IntrusiveNode {
  // What the fiber is waiting for. If it is waiting for branches, this is what
  // the newest unfinished branch is waiting for.
  const Wait& current_wait() const {
    return branches == nullptr ? wait : branches->back()->current_wait();
  }

  // The id of the actor that the fiber runs for, or zero.
  uint64_t owner = 0;
  // The type of the message that started the fiber, if a message did.
  const mailbox::EnvelopeType* cause = nullptr;
  // Whether the owning actor handles no other message until the fiber ends.
  bool holds_turn = false;
  std::optional<TraceContext> trace;
  Wait wait;
  // The unfinished branches while the fiber awaits a Fork (see fork.h), and
  // otherwise null. The list is never empty while the fiber is suspended.
  const IntrusiveList<FiberState>* branches = nullptr;
};

// What the loop is running now. Only the loop's thread writes it. The
// watchdog's thread may read the Published members.
struct Activity {
  // The id of the running actor, or zero. The loop clears it after each local
  // task.
  Published<uint64_t> owner;
  // The type of the message that started the work. It is valid only while
  // `owner` is not zero.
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
