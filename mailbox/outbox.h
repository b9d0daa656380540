// Collects the messages that one thread sends to other threads, in one page for
// each destination, so that they can be sent in batches.

#ifndef PINWHEEL_MAILBOX_OUTBOX_H_
#define PINWHEEL_MAILBOX_OUTBOX_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "pinwheel/mailbox/inbox.h"
#include "pinwheel/mailbox/page.h"

namespace pinwheel::mailbox {

// Receives an outbox's messages in place of the outbox. The simulator uses it
// to deliver them one at a time.
class OutboxInterceptor {
 public:
  // These have the contracts of Outbox::Allocate and Outbox::Publish.
  virtual void* Allocate(uint32_t inbox, size_t bytes) = 0;
  virtual void Publish() = 0;

 protected:
  ~OutboxInterceptor() = default;
};

class Outbox {
 public:
  // Called for each batch sent, with the result of Inbox::SampleDepth. It must
  // not use the outbox.
  using DepthObserver = void (*)(uint32_t inbox, uint64_t depth);

  Outbox() = default;
  Outbox(const Outbox&) = delete;
  Outbox& operator=(const Outbox&) = delete;
  ~Outbox() { Publish(); }

  void set_depth_observer(DepthObserver observer) { observer_ = observer; }
  DepthObserver depth_observer() const { return observer_; }

  // The outbox must be empty. It stays empty while an interceptor is set.
  void set_interceptor(OutboxInterceptor* interceptor) {
    interceptor_ = interceptor;
  }

  bool empty() const { return pending_pages_.empty(); }

  // Whether the oldest batch is large enough to justify the cost of sending it
  // now, without waiting for more messages.
  bool has_large_batch() const {
    if (empty()) return false;
    const PendingPage& oldest = pending_pages_.front();
    return cursors_[oldest.inbox->index()].next - oldest.page->begin() >= 1024;
  }

  // Reserves `bytes` for a message to the inbox with this index. The caller
  // must build an envelope there before the outbox is used again.
  void* Allocate(uint32_t inbox, size_t bytes) {
    if (inbox >= cursors_.size() || !cursors_[inbox].Fits(bytes)) [[unlikely]] {
      return AllocateInNewPage(inbox, bytes);
    }
    return cursors_[inbox].Take(bytes);
  }

  // Sends everything collected. Mail for a closed inbox is dropped.
  void Publish() {
    while (!empty()) PublishBatches();
    if (interceptor_ != nullptr) interceptor_->Publish();
  }

  // A thread's current outbox is that of the loop which it is running, if any.
  static void SetCurrent(Outbox* outbox) { current_ = outbox; }
  static void PublishCurrent() {
    if (current_ != nullptr) current_->Publish();
  }

 private:
  struct PendingPage {
    Inbox* inbox;
    Page* page;
    Inbox::Ticket ticket;
  };

  void* AllocateInNewPage(uint32_t inbox, size_t bytes);
  void PublishBatches();

  static inline constinit thread_local Outbox* current_ = nullptr;

  std::vector<Cursor> cursors_;  // By inbox index.
  std::vector<PendingPage> pending_pages_;
  size_t last_batch_bytes_ = 0;
  DepthObserver observer_ = nullptr;
  OutboxInterceptor* interceptor_ = nullptr;
};

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_OUTBOX_H_
