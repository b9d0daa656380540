#include "pinwheel/loop/internal/timer_queue.h"

#include <algorithm>
#include <bit>
#include <map>

namespace pinwheel::internal {

void TimerQueue::Add(TimerNode& timer, TimePoint deadline) {
  timer.deadline = deadline;
  Place(timer);
  ++size_;
}

void TimerQueue::Anchor(TimePoint now) {
  while (TimerNode* timer = unanchored_.PopFront()) {
    timer->deadline = Later(now, timer->deadline.time_since_epoch());
    Place(*timer);
  }
}

void TimerQueue::Place(TimerNode& timer) {
  if (timer.deadline <= base_) return overdue_.PushBack(timer);
  const uint64_t ticks = timer.deadline.time_since_epoch().count();
  const uint64_t differing = ticks ^ base_.time_since_epoch().count();
  const size_t digit = (std::bit_width(differing) - 1) / 4;
  const size_t index = (digit * 16) + ((ticks >> (digit * 4)) % 16);

  Bucket& bucket = buckets_[index];
  bucket.earliest = bucket.timers.empty()
                        ? timer.deadline
                        : std::min(bucket.earliest, timer.deadline);
  bucket.timers.PushBack(timer);
  occupied_[index / 64] |= uint64_t{1} << (index % 64);
}

TimerQueue::Bucket* TimerQueue::FirstBucket() {
  for (size_t word = 0; word < occupied_.size(); ++word) {
    for (uint64_t& bits = occupied_[word]; bits != 0; bits &= bits - 1) {
      Bucket& bucket = buckets_[(word * 64) + std::countr_zero(bits)];
      if (!bucket.timers.empty()) return &bucket;
    }
  }
  return nullptr;
}

TimePoint TimerQueue::NextDeadline() {
  if (!due_.empty() || !overdue_.empty()) return base_;
  const Bucket* bucket = FirstBucket();
  return bucket == nullptr ? TimePoint::max() : bucket->earliest;
}

void TimerQueue::CollectDue(TimePoint now) {
  // Timers that were due earlier but did not fit in their phase run before any
  // more are collected, so that new timers with early deadlines cannot starve
  // them.
  if (!due_.empty()) return;
  if (!overdue_.empty()) {
    std::multimap<TimePoint, TimerNode*> sorted;
    while (TimerNode* timer = overdue_.PopFront()) {
      sorted.emplace_hint(sorted.end(), timer->deadline, timer);
    }
    for (const auto& [deadline, timer] : sorted) due_.PushBack(*timer);
  }
  for (Bucket* bucket = FirstBucket();
       bucket != nullptr && bucket->earliest <= now; bucket = FirstBucket()) {
    base_ = bucket->earliest;
    while (TimerNode* timer = bucket->timers.PopFront()) Collect(*timer);
  }
}

void TimerQueue::Collect(TimerNode& timer) {
  if (timer.deadline == base_) {
    due_.PushBack(timer);
  } else {
    Place(timer);
  }
}

TimerNode* TimerQueue::PopDue() {
  TimerNode* timer = due_.front();
  if (timer != nullptr) Remove(*timer);
  return timer;
}

void TimerQueue::Clear() {
  const auto clear = [this](IntrusiveList<TimerNode>& timers) {
    while (!timers.empty()) Remove(*timers.front());
  };
  for (Bucket& bucket : buckets_) clear(bucket.timers);
  clear(unanchored_);
  clear(overdue_);
  clear(due_);
}

}  // namespace pinwheel::internal
