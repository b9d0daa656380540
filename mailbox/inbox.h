// The queue through which other threads send batches to one thread, its owner.
// It is a moodycamel::ConcurrentQueue, plus three things that queue lacks: a
// single order across all senders, sleep and wake-up, and closing.
//
// A sender first takes a numbered ticket, and the owner receives batches in
// ticket order. So a send that happens before another is received before it.
//
// Inboxes are reused but never freed, so a sender with a stale index still
// touches valid memory. A closed inbox refuses the send, and generation() tells
// whether the inbox has a new owner.

#ifndef PINWHEEL_MAILBOX_INBOX_H_
#define PINWHEEL_MAILBOX_INBOX_H_

#include <atomic>
#include <cstdint>
#include <memory>

#include "pinwheel/mailbox/batch.h"

namespace pinwheel::mailbox {

class BatchQueue;

// Interrupts the sleep of an inbox's owner, from any thread.
class Waker {
 public:
  virtual void Wake() = 0;

 protected:
  ~Waker() = default;
};

class Inbox {
 public:
  static constexpr uint32_t kMaxInboxes = 1024;

  // A reserved position in the order of delivery. The owner waits for the batch
  // of every ticket that was not refused, so the holder must call Fill
  // promptly.
  class Ticket {
   public:
    bool refused() const { return (state_ & kClosed) != 0; }
    uint64_t number() const { return state_ / kTicket; }

   private:
    friend class Inbox;
    uint64_t state_ = 0;
  };

  // Claims the free inbox with the lowest index. Throws std::length_error if
  // kMaxInboxes are in use.
  static Inbox& Open(Waker& waker);
  // `index` must be that of an inbox which Open has returned at some time.
  static Inbox& At(uint32_t index);

  uint32_t index() const { return index_; }
  // Increases each time the inbox is opened, so it distinguishes the current
  // owner from earlier and later ones.
  uint64_t generation() const {
    return generation_.load(std::memory_order_relaxed);
  }

  // Any thread may call these. To send, call Reserve, and unless the ticket is
  // refused, Fill and then WakeIfAsleep.

  Ticket Reserve();
  void Fill(Ticket ticket, const Batch& batch);
  void WakeIfAsleep(Ticket ticket) {
    if ((ticket.state_ & kAsleep) != 0) Wake();
  }
  // For one ticket in 32, returns how many batches are ahead of it. For the
  // others it returns zero, which saves reading the owner's cache line.
  uint64_t SampleDepth(Ticket ticket) const;

  // Only the owner's thread may call these.

  // Whether any ticket's batch has yet to be received, even if its sender has
  // not called Fill.
  bool pending() const {
    return state_.load(std::memory_order_acquire) / kTicket != received();
  }
  // Prefetches the memory that Receive will touch.
  void Prefetch() const;
  // Takes the next batch in ticket order, or returns false if it has not
  // arrived.
  bool Receive(Batch& batch);
  // Marks the owner as asleep, so that the next sender calls the waker. If
  // anything is pending, it returns false instead, and the owner must not
  // sleep.
  bool BeginSleep() { return SetFlagUnlessPending(kAsleep); }
  void EndSleep();
  bool CloseUnlessPending() { return SetFlagUnlessPending(kClosed); }
  // Refuses further tickets, and drops the batches of those outstanding.
  void Close();
  // Closes the inbox, waits until no sender can still call the waker, and makes
  // the inbox available to Open again.
  void Release();
  // Frees the memory that the queue kept after a burst, if there was one.
  void Trim();

 private:
  static constexpr uint64_t kAsleep = 1;
  static constexpr uint64_t kClosed = 2;
  static constexpr uint64_t kTicket = 4;

  explicit Inbox(uint32_t index);
  ~Inbox();

  uint64_t received() const {
    return received_.load(std::memory_order_relaxed);
  }
  bool SetFlagUnlessPending(uint64_t flag);
  void Wake();

  // The number of tickets issued, times kTicket, plus the flags kAsleep and
  // kClosed. Senders add tickets, and only the owner sets the flags. A sender
  // that clears kAsleep must call the waker.
  alignas(64) std::atomic<uint64_t> state_ = kClosed;

  // Written only by Open, while no ticket is valid.
  alignas(64) const uint32_t index_;
  std::atomic<uint64_t> generation_ = 0;
  Waker* waker_ = nullptr;
  const std::unique_ptr<BatchQueue> queue_;

  // Only the owner writes these, except that a sender increments `wakes_done_`
  // when its call to the waker has returned.
  alignas(64) std::atomic<uint64_t> received_ = 0;
  uint64_t end_ = 0;  // The first refused ticket, once closed.
  uint64_t wakes_expected_ = 0;
  std::atomic<uint64_t> wakes_done_ = 0;
};

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_INBOX_H_
