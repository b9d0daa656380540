// Timers in deadline order, with constant-time insertion and removal.
//
// This is a radix heap. A timer sits in the bucket named by the highest hex
// digit in which its deadline differs from `base_`, the latest deadline that
// has passed. When a bucket's earliest deadline passes, its timers move to
// finer buckets. Buckets are first in, first out, so equal deadlines keep their
// order, and most timeouts are cancelled without ever having moved.

#ifndef PINWHEEL_LOOP_INTERNAL_TIMER_QUEUE_H_
#define PINWHEEL_LOOP_INTERNAL_TIMER_QUEUE_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/intrusive_list.h"

namespace pinwheel::internal {

struct TimerNode : IntrusiveNode {
  TimePoint deadline;
};

class TimerQueue {
 public:
  bool empty() const { return size_ == 0; }
  size_t size() const { return size_; }

  void Add(TimerNode& timer, TimePoint deadline);
  // Adds a timer that has a delay but no deadline yet. The next call of Anchor
  // sets its deadline to that call's `now` plus the delay.
  void AddUnanchored(TimerNode& timer, Duration delay) {
    timer.deadline = TimePoint(delay);
    unanchored_.PushBack(timer);
    ++size_;
  }
  void Remove(TimerNode& timer) {
    timer.Unlink();
    --size_;
  }

  bool has_unanchored() const { return !unanchored_.empty(); }
  void Anchor(TimePoint now);

  // No anchored timer is due before this time.
  TimePoint NextDeadline();

  // Marks the timers that are due at `now`. Those added later wait for the next
  // call, however early their deadline.
  void CollectDue(TimePoint now);
  // Removes the earliest timer so marked, if any.
  TimerNode* PopDue();

  // Removes every timer.
  void Clear();

 private:
  static constexpr size_t kBuckets = 256;

  struct Bucket {
    IntrusiveList<TimerNode> timers;
    // A lower bound on the deadlines, since removing a timer does not update
    // it.
    TimePoint earliest;
  };

  void Place(TimerNode& timer);
  void Collect(TimerNode& timer);
  Bucket* FirstBucket();

  TimePoint base_;
  std::array<Bucket, kBuckets> buckets_;
  // A bit for each bucket that may hold timers.
  std::array<uint64_t, kBuckets / 64> occupied_ = {};
  IntrusiveList<TimerNode> unanchored_;
  // Timers whose deadline was at or before `base_` when added, unsorted.
  IntrusiveList<TimerNode> overdue_;
  IntrusiveList<TimerNode> due_;
  size_t size_ = 0;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_LOOP_INTERNAL_TIMER_QUEUE_H_
