#include "pinwheel/mailbox/outbox.h"

#include <utility>

#include "pinwheel/mailbox/prefetch.h"

namespace pinwheel::mailbox {

void* Outbox::AllocateInNewPage(uint32_t inbox, size_t bytes) {
  if (interceptor_ != nullptr) return interceptor_->Allocate(inbox, bytes);
  if (inbox >= cursors_.size()) cursors_.resize(inbox + 1);
  // A full page may not leave alone: it could cause mail that overtakes what
  // is still here for other destinations.
  if (cursors_[inbox].next != nullptr) Publish();
  auto* page = new Page;
  // Pages come back from their readers, and batches tend to be alike.
  PrefetchToWrite(page->begin(), last_batch_bytes_);
  pending_pages_.push_back({.inbox = &Inbox::At(inbox), .page = page});
  cursors_[inbox] = {.next = page->begin(), .limit = page->limit()};
  return cursors_[inbox].Take(bytes);
}

void Outbox::PublishBatches() {
  // Every destination is numbered before any can react.
  for (PendingPage& pending : pending_pages_)
    pending.ticket = pending.inbox->Reserve();

  std::vector<Batch> refused;
  for (const PendingPage& pending : pending_pages_) {
    pending.page->end =
        std::exchange(cursors_[pending.inbox->index()], {}).next;
    last_batch_bytes_ = pending.page->end - pending.page->begin();
    if (pending.ticket.refused()) {
      refused.push_back(Batch::OfMail(pending.page));
    } else {
      pending.inbox->Fill(pending.ticket, Batch::OfMail(pending.page));
    }
  }

  // System calls come last, so that no receiver waits on one for a ticket. The
  // observer may log, and a log sink may send, so the outbox is empty by then.
  std::vector<PendingPage> sent = std::exchange(pending_pages_, {});
  for (const PendingPage& pending : sent) {
    if (pending.ticket.refused()) continue;
    pending.inbox->WakeIfAsleep(pending.ticket);
    const uint64_t depth = pending.inbox->SampleDepth(pending.ticket);
    if (observer_ != nullptr) observer_(pending.inbox->index(), depth);
  }
  sent.clear();
  if (pending_pages_.empty()) pending_pages_.swap(sent);  // Keeps its capacity.

  // Dropping mail can send more.
  for (Batch& batch : refused) batch.Drop();
}

}  // namespace pinwheel::mailbox
