#include "pinwheel/mailbox/outbox.h"

#include <utility>

#include "pinwheel/mailbox/prefetch.h"

namespace pinwheel::mailbox {

void* Outbox::AllocateInNewPage(uint32_t inbox, size_t bytes) {
  if (courier_ != nullptr) return courier_->Allocate(inbox, bytes);
  if (inbox >= cursors_.size()) cursors_.resize(inbox + 1);
  // A full page may not leave alone: it could cause mail that overtakes what
  // is still here for other destinations.
  if (cursors_[inbox].next != nullptr) Publish();
  auto* page = new Page;
  // Pages come back from their readers, and batches tend to be alike.
  PrefetchToWrite(page->begin(), last_batch_bytes_);
  batches_.push_back({.inbox = &Inbox::At(inbox), .page = page});
  cursors_[inbox] = {.next = page->begin(), .limit = page->limit()};
  return cursors_[inbox].Take(bytes);
}

void Outbox::PublishBatches() {
  // Every destination is numbered before any can react.
  for (PendingPage& batch : batches_) batch.ticket = batch.inbox->Reserve();

  std::vector<Batch> refused;
  for (const PendingPage& batch : batches_) {
    batch.page->end = std::exchange(cursors_[batch.inbox->index()], {}).next;
    last_batch_bytes_ = batch.page->end - batch.page->begin();
    if (batch.ticket.refused()) {
      refused.push_back(Batch::OfMail(batch.page));
    } else {
      batch.inbox->Fill(batch.ticket, Batch::OfMail(batch.page));
    }
  }

  // System calls come last, so that no receiver waits on one for a ticket. The
  // observer may log, and a log sink may send, so the outbox is empty by then.
  std::vector<PendingPage> sent = std::exchange(batches_, {});
  for (const PendingPage& batch : sent) {
    if (batch.ticket.refused()) continue;
    batch.inbox->WakeIfAsleep(batch.ticket);
    const uint64_t depth = batch.inbox->SampleDepth(batch.ticket);
    if (observer_ != nullptr) observer_(batch.inbox->index(), depth);
  }
  sent.clear();
  if (batches_.empty()) batches_.swap(sent);  // Keeps its capacity.

  // Dropping mail can send more.
  for (Batch& batch : refused) batch.Drop();
}

}  // namespace pinwheel::mailbox
