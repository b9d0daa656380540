// An inbox's concurrent queue. moodycamel::ConcurrentQueue keeps order only
// among the elements of one producer, so this class puts the batches back into
// the order of their ticket numbers (see inbox.h) as it dequeues them.
//
// Because the ticket decides the order, any sender may use any producer token.
// A sender borrows one of a few shared tokens for each enqueue, which keeps
// memory independent of how many threads send or have ever sent.
//
// Passing a single batch moves three cache lines between cores: the inbox's
// ticket counter, the producer's counters and the queue element. The prefetches
// here let those transfers overlap. They are only hints, so a wrong or stale
// address does no harm.

#ifndef PINWHEEL_MAILBOX_BATCH_QUEUE_H_
#define PINWHEEL_MAILBOX_BATCH_QUEUE_H_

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
#include "pinwheel/mailbox/batch.h"
#include "pinwheel/mailbox/prefetch.h"

namespace pinwheel::mailbox {

class BatchQueue {
 public:
  BatchQueue() { Rebuild(); }

  // Any thread may call these.

  void PrefetchForEnqueue() const { PrefetchCounters(preferred_producer_); }

  void Enqueue(uint32_t number, const Batch& batch) {
    Element element(batch);
    element.batch.number_ = number;
    Producer& producer = BorrowProducer();
    if (!producer.token) {
      counters_[preferred_producer_].store(
          producer.token.emplace(*queue_).counters(),
          std::memory_order_relaxed);
    }
    const bool enqueued = queue_->enqueue(*producer.token, std::move(element));
    producer.GiveBack();
    // A ticket cannot be cancelled, so if its batch were lost, the inbox's
    // owner would wait for it for ever.
    if (!enqueued) std::terminate();
  }

  void NoteBurst() { had_burst_.store(true, std::memory_order_relaxed); }

  // Only the thread that owns the inbox may call these.

  void PrefetchForDequeue() const {
    PrefetchToRead(next_element_, 1);
    for (size_t producer = 0; producer < kProducers; ++producer) {
      PrefetchCounters(producer);
    }
  }

  // Takes the batch with this number, or returns false if it has not arrived.
  // Numbers must be asked for in sequence.
  bool Dequeue(uint32_t number, Batch& batch) {
    if (!early_.empty() && early_.front()) {
      batch = *early_.front();
    } else if (!DequeueUntil(number, batch)) {
      return false;
    }
    if (!early_.empty()) early_.pop_front();
    return true;
  }

  // Frees the memory left over from a burst. ConcurrentQueue never frees its
  // blocks, so the whole queue is replaced, provided that it is empty and no
  // sender is using it.
  void Trim() {
    if (!had_burst_.load(std::memory_order_relaxed)) return;
    size_t held = 0;
    while (held < kProducers && producers_[held].TryBorrow()) ++held;
    if (held == kProducers && queue_->size_approx() == 0) Rebuild();
    while (held > 0) producers_[--held].GiveBack();
  }

 private:
  // NOLINTBEGIN(readability-identifier-naming)
  struct Traits : moodycamel::ConcurrentQueueDefaultTraits {
    static constexpr size_t INITIAL_IMPLICIT_PRODUCER_HASH_SIZE = 0;

    // Aligned so that a producer's counters do not straddle two cache lines.
    static void* malloc(size_t bytes) {
      return std::aligned_alloc(kCacheLine,
                                ((bytes / kCacheLine) + 1) * kCacheLine);
    }
  };
  // NOLINTEND(readability-identifier-naming)

  // Prefetching needs the addresses of the queue's elements, which the queue
  // does not expose. But it move-constructs an element in its slot on enqueue,
  // and assigns from that slot on dequeue, so Element's move constructor and
  // ElementReceiver's assignment both see the address.
  struct Element {
    explicit Element(const Batch& batch) : batch(batch) {}
    Element(Element&& other) noexcept {
      NoteAcquire(this);
      batch = other.batch;
      NoteRelease(this);
      PrefetchToWrite(this + 1, 1);
    }
    Batch batch;
  };
  struct ElementReceiver {
    ElementReceiver& operator=(Element&& element) noexcept {
      NoteAcquire(&element);
      batch = element.batch;
      NoteRelease(&element);
      next_element = &element + 1;
      return *this;
    }
    Batch& batch;
    const void*& next_element;
  };

  struct Token : moodycamel::ProducerToken {
    using ProducerToken::ProducerToken;
    const void* counters() const { return producer; }
  };

  struct alignas(kCacheLine) Producer {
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
    // Only the thread that has set `borrowed` may use the token.
    std::optional<Token> token;
  };

  static constexpr size_t kProducers = 8;

  void PrefetchCounters(size_t producer) const {
    const void* counters = counters_[producer].load(std::memory_order_relaxed);
    if (counters != nullptr) PrefetchToWrite(counters, 1);
  }

  Producer& BorrowProducer() {
    for (size_t tries = 1; !producers_[preferred_producer_].TryBorrow();
         ++tries) {
      preferred_producer_ = (preferred_producer_ + 1) % kProducers;
      if (tries % kProducers == 0) sched_yield();
    }
    return producers_[preferred_producer_];
  }

  bool DequeueUntil(uint32_t number, Batch& batch) {
    ElementReceiver receiver = {batch, next_element_};
    while (queue_->try_dequeue(*consumer_, receiver)) {
      const uint32_t ahead = batch.number_ - number;
      if (ahead == 0) return true;
      if (early_.size() <= ahead) early_.resize(size_t{ahead} + 1);
      early_[ahead] = batch;
    }
    return false;
  }

  void Rebuild() {
    for (Producer& producer : producers_) producer.token.reset();
    for (auto& line : counters_) line.store(nullptr, std::memory_order_relaxed);
    consumer_.emplace(queue_.emplace(0));
    early_.shrink_to_fit();
    had_burst_.store(false, std::memory_order_relaxed);
  }

  // The producer that this thread last borrowed, which it tries first.
  static inline constinit thread_local size_t preferred_producer_ = 0;

  std::optional<moodycamel::ConcurrentQueue<Element, Traits>> queue_;
  std::atomic<bool> had_burst_ = false;
  alignas(
      kCacheLine) std::array<std::atomic<const void*>, kProducers> counters_;
  std::array<Producer, kProducers> producers_;

  // Only the thread that owns the inbox uses the members below.
  std::optional<moodycamel::ConsumerToken> consumer_;
  const void* next_element_ = nullptr;
  // Batches that were dequeued ahead of their turn. The index is the batch's
  // number minus the next number due.
  std::deque<std::optional<Batch>> early_;
};

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_BATCH_QUEUE_H_
