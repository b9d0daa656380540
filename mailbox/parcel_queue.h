// An inbox's concurrent queue, and the reordering of what comes out of it.
//
// Tickets fix the order, so any sender may use any producer token. Senders
// borrow one of a few, which keeps memory independent of how many threads send
// or have ever sent.
//
// A lone parcel crosses in three cache lines: the ticket, its producer's
// counters and its element. The prefetches here fetch them side by side. They
// are only hints, so a wrong or stale address does no harm.

#ifndef PINWHEEL_MAILBOX_PARCEL_QUEUE_H_
#define PINWHEEL_MAILBOX_PARCEL_QUEUE_H_

#include <sched.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <exception>
#include <optional>
#include <utility>

#include "concurrentqueue.h"
#include "mailbox/thread_sanitizer.h"
#include "pinwheel/mailbox/parcel.h"
#include "pinwheel/mailbox/prefetch.h"

namespace pinwheel::mailbox {

class ParcelQueue {
 public:
  ParcelQueue() { Rebuild(); }

  // Any thread.

  void PrefetchForEnqueue() const { PrefetchCounters(preferred_lane_); }

  void Enqueue(uint32_t number, const Parcel& parcel) {
    Element element(parcel);
    element.parcel.number_ = number;
    Lane& lane = BorrowLane();
    if (!lane.token) {
      counters_[preferred_lane_].store(lane.token.emplace(*queue_).counters(),
                                       std::memory_order_relaxed);
    }
    const bool enqueued = queue_->enqueue(*lane.token, std::move(element));
    lane.GiveBack();
    // The ticket cannot be given back, so the owner would wait for ever.
    if (!enqueued) std::terminate();
  }

  void NoteBurst() { had_burst_.store(true, std::memory_order_relaxed); }

  // The owner's thread.

  void PrefetchForDequeue() const {
    PrefetchToRead(next_element_, 1);
    for (size_t lane = 0; lane < kLanes; ++lane) PrefetchCounters(lane);
  }

  // Takes the parcel with this number, if it has come.
  bool Dequeue(uint32_t number, Parcel& parcel) {
    if (!early_.empty() && early_.front()) {
      parcel = *early_.front();
    } else if (!DequeueUntil(number, parcel)) {
      return false;
    }
    if (!early_.empty()) early_.pop_front();
    return true;
  }

  // The queue never frees a block, so it is replaced while it is unused.
  void Trim() {
    if (!had_burst_.load(std::memory_order_relaxed)) return;
    size_t held = 0;
    while (held < kLanes && lanes_[held].TryBorrow()) ++held;
    if (held == kLanes && queue_->size_approx() == 0) Rebuild();
    while (held > 0) lanes_[--held].GiveBack();
  }

 private:
  // NOLINTBEGIN(readability-identifier-naming)
  struct Traits : moodycamel::ConcurrentQueueDefaultTraits {
    static constexpr size_t INITIAL_IMPLICIT_PRODUCER_HASH_SIZE = 0;

    // Keeps a producer's counters within one line.
    static void* malloc(size_t bytes) {
      return std::aligned_alloc(kCacheLine,
                                ((bytes / kCacheLine) + 1) * kCacheLine);
    }
  };
  // NOLINTEND(readability-identifier-naming)

  // The queue does not tell where its elements lie, but it moves each into
  // place and assigns from there.
  struct Element {
    explicit Element(const Parcel& parcel) : parcel(parcel) {}
    Element(Element&& other) noexcept {
      NoteAcquire(this);
      parcel = other.parcel;
      NoteRelease(this);
      PrefetchToWrite(this + 1, 1);
    }
    Parcel parcel;
  };
  struct Taker {
    Taker& operator=(Element&& element) noexcept {
      NoteAcquire(&element);
      parcel = element.parcel;
      NoteRelease(&element);
      next_element = &element + 1;
      return *this;
    }
    Parcel& parcel;
    const void*& next_element;
  };

  struct Token : moodycamel::ProducerToken {
    using ProducerToken::ProducerToken;
    const void* counters() const { return producer; }
  };

  struct alignas(kCacheLine) Lane {
    bool TryBorrow() {
      if (borrowed.exchange(true, std::memory_order_acquire)) return false;
      NoteAcquire(&borrowed);
      return true;
    }
    void GiveBack() {
      NoteRelease(&borrowed);
      borrowed.store(false, std::memory_order_release);
    }
    std::atomic<bool> borrowed = false;
    std::optional<Token> token;  // The borrower's.
  };

  static constexpr size_t kLanes = 8;

  void PrefetchCounters(size_t lane) const {
    const void* counters = counters_[lane].load(std::memory_order_relaxed);
    if (counters != nullptr) PrefetchToWrite(counters, 1);
  }

  Lane& BorrowLane() {
    for (size_t tries = 1; !lanes_[preferred_lane_].TryBorrow(); ++tries) {
      preferred_lane_ = (preferred_lane_ + 1) % kLanes;
      if (tries % kLanes == 0) sched_yield();
    }
    return lanes_[preferred_lane_];
  }

  bool DequeueUntil(uint32_t number, Parcel& parcel) {
    Taker taker = {parcel, next_element_};
    while (queue_->try_dequeue(*consumer_, taker)) {
      const uint32_t ahead = parcel.number_ - number;
      if (ahead == 0) return true;
      if (early_.size() <= ahead) early_.resize(size_t{ahead} + 1);
      early_[ahead] = parcel;
    }
    return false;
  }

  void Rebuild() {
    for (Lane& lane : lanes_) lane.token.reset();
    for (auto& line : counters_) line.store(nullptr, std::memory_order_relaxed);
    consumer_.emplace(queue_.emplace(0));
    early_.shrink_to_fit();
    had_burst_.store(false, std::memory_order_relaxed);
  }

  // A thread keeps to the lane that last worked for it.
  static inline constinit thread_local size_t preferred_lane_ = 0;

  std::optional<moodycamel::ConcurrentQueue<Element, Traits>> queue_;
  std::atomic<bool> had_burst_ = false;
  alignas(kCacheLine) std::array<std::atomic<const void*>, kLanes> counters_;
  std::array<Lane, kLanes> lanes_;

  // The owner's.
  std::optional<moodycamel::ConsumerToken> consumer_;
  const void* next_element_ = nullptr;
  // Parcels that overtook the next one due, by their distance from it.
  std::deque<std::optional<Parcel>> early_;
};

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_PARCEL_QUEUE_H_
