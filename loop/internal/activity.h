// What a loop is running, and on whose behalf.

#ifndef PINWHEEL_LOOP_INTERNAL_ACTIVITY_H_
#define PINWHEEL_LOOP_INTERNAL_ACTIVITY_H_

#include <atomic>
#include <cstdint>
#include <optional>

#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/internal/list.h"
#include "pinwheel/mailbox/envelope.h"

namespace pinwheel {

// Identifies a distributed trace and a span in it, as W3C Trace Context does.
struct TraceContext {
  uint64_t trace_high = 0;
  uint64_t trace_low = 0;
  uint64_t span = 0;
  uint8_t flags = 0;
};

namespace internal {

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
struct JobState : ListNode {
  // What it waits for, or else what its newest unfinished branch does.
  const Wait& current_wait() const {
    return branches == nullptr ? wait : branches->back()->current_wait();
  }

  uint64_t owner = 0;
  // The message that began the job, if one did.
  const mailbox::EnvelopeType* cause = nullptr;
  // Whether its owner takes no mail until it ends.
  bool exclusive = false;
  std::optional<TraceContext> trace;
  Wait wait;
  // While it waits for some, of which there is then at least one. See fork.h.
  const List<JobState>* branches = nullptr;
};

// Written by the loop's thread. A watchdog may read the published parts.
struct Activity {
  // An actor's id, or zero. The loop clears it after each local task.
  Published<uint64_t> owner;
  // The envelope that began the work. It means something only with an owner.
  Published<const mailbox::EnvelopeType*> cause;
  JobState* job = nullptr;
  const TraceContext* trace = nullptr;
};

// Makes a job the current activity for a scope.
class JobScope {
 public:
  JobScope(Activity& activity, JobState* job)
      : activity_(activity),
        owner_(activity.owner.get()),
        cause_(activity.cause.get()),
        job_(activity.job),
        trace_(activity.trace) {
    if (job == nullptr) return;
    Set(job->owner, job->cause, job, job->trace ? &*job->trace : nullptr);
  }
  JobScope(const JobScope&) = delete;
  JobScope& operator=(const JobScope&) = delete;
  ~JobScope() { Set(owner_, cause_, job_, trace_); }

 private:
  void Set(uint64_t owner, const mailbox::EnvelopeType* cause, JobState* job,
           const TraceContext* trace) {
    activity_.owner.set(owner);
    activity_.cause.set(cause);
    activity_.job = job;
    activity_.trace = trace;
  }

  Activity& activity_;
  uint64_t owner_;
  const mailbox::EnvelopeType* cause_;
  JobState* job_;
  const TraceContext* trace_;
};

}  // namespace internal
}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_INTERNAL_ACTIVITY_H_
