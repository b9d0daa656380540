// The way into a thread: a moodycamel::ConcurrentQueue of batches, with what
// that queue lacks: one order for all senders, sleep and wake-up, and closing.
//
// A sender first takes a numbered ticket, and the owner receives batches in
// ticket order. So a send that happens before another is received before it.
//
// Inboxes are recycled but never freed, so a sender with a stale index touches
// valid memory and is refused.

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

  // A place in the order. The owner waits for every ticket that was issued
  // while it was open, so its holder must call Fill promptly.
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
  // An index that Open has handed out at some time.
  static Inbox& At(uint32_t index);

  uint32_t index() const { return index_; }
  // Tells this owner of the inbox from earlier and later ones.
  uint64_t generation() const {
    return generation_.load(std::memory_order_relaxed);
  }

  // Any thread.

  Ticket Reserve();
  void Fill(Ticket ticket, const Batch& batch);
  void WakeIfAsleep(Ticket ticket) {
    if ((ticket.state_ & kAsleep) != 0) Wake();
  }
  // Batches ahead of `ticket`, sampled: zero for most tickets.
  uint64_t SampleDepth(Ticket ticket) const;

  // The owner's thread.

  // Whether any ticket is outstanding, filled or not.
  bool pending() const {
    return state_.load(std::memory_order_acquire) / kTicket != received();
  }
  // Starts to fetch what Receive will touch.
  void Prefetch() const;
  // Takes the next batch in ticket order, if it has come.
  bool Receive(Batch& batch);
  // Returns false, and stays awake, if anything is pending.
  bool BeginSleep() { return SetFlagUnlessPending(kAsleep); }
  void EndSleep();
  bool CloseUnlessPending() { return SetFlagUnlessPending(kClosed); }
  // Refuses further tickets, and drops the batches of those outstanding.
  void Close();
  // Closes, waits until no sender can touch the waker, and gives the inbox up.
  void Release();
  // Returns the memory that the queue kept from a burst, if there was one.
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

  // Tickets issued, times kTicket, plus flags. Senders add tickets, and the one
  // that clears kAsleep owes a wake-up. The owner sets both flags.
  alignas(64) std::atomic<uint64_t> state_ = kClosed;

  // Written only by Open, while no ticket is valid.
  alignas(64) const uint32_t index_;
  std::atomic<uint64_t> generation_ = 0;
  Waker* waker_ = nullptr;
  const std::unique_ptr<BatchQueue> queue_;

  // Written by the owner, except that senders count the wake-ups they finish.
  alignas(64) std::atomic<uint64_t> received_ = 0;
  uint64_t end_ = 0;  // The first refused ticket, once closed.
  uint64_t wakes_expected_ = 0;
  std::atomic<uint64_t> wakes_done_ = 0;
};

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_INBOX_H_
