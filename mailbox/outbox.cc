#include "pinwheel/mailbox/outbox.h"

#include <utility>

#include "pinwheel/mailbox/prefetch.h"

namespace pinwheel::mailbox {

void* Outbox::AllocateInNewPage(uint32_t inbox, size_t bytes) {
  if (interceptor_ != nullptr) return interceptor_->Allocate(inbox, bytes);
  if (inbox >= cursors_.size()) cursors_.resize(inbox + 1);
  // When one page fills, all pages are published. If it were sent alone, its
  // receiver could react by sending messages that overtake the earlier ones
  // still held here for other destinations.
  if (cursors_[inbox].next != nullptr) Publish();
  auto* page = new Page;
  // A recycled page is probably in the cache of the core that read it last. The
  // size of the previous batch predicts how much of it will be written.
  PrefetchToWrite(page->begin(), last_batch_bytes_);
  pending_pages_.push_back({.inbox = &Inbox::At(inbox), .page = page});
  cursors_[inbox] = {.next = page->begin(), .limit = page->limit()};
  return cursors_[inbox].Take(bytes);
}

void Outbox::PublishBatches() {
  // All tickets are reserved before any is filled, so that nothing which one
  // receiver sends in response can overtake our batch for another.
  for (PendingPage& pending : pending_pages_) {
    pending.ticket = pending.inbox->Reserve();
  }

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

  // Wake-ups are system calls, so they come last: a receiver would otherwise
  // wait through them for a ticket that is reserved but not filled. The
  // observer may log, and a log sink may send, so the outbox is emptied first.
  std::vector<PendingPage> sent = std::exchange(pending_pages_, {});
  for (const PendingPage& pending : sent) {
    if (pending.ticket.refused()) continue;
    pending.inbox->WakeIfAsleep(pending.ticket);
    const uint64_t depth = pending.inbox->SampleDepth(pending.ticket);
    if (observer_ != nullptr) observer_(pending.inbox->index(), depth);
  }
  sent.clear();
  if (pending_pages_.empty()) pending_pages_.swap(sent);  // Keeps its capacity.

  // This comes last because the destructor of a dropped message may send.
  for (Batch& batch : refused) batch.Drop();
}

}  // namespace pinwheel::mailbox
