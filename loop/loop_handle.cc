#include "pinwheel/loop/loop_handle.h"

#include "pinwheel/mailbox/outbox.h"

namespace pinwheel {

bool LoopHandle::Send(const mailbox::Batch& batch) const {
  if (inbox_ != nullptr) {
    mailbox::Outbox::PublishCurrent();
    const mailbox::Inbox::Ticket ticket = inbox_->Reserve();
    if (!ticket.refused()) {
      // The inbox cannot be released and reopened until this ticket is filled,
      // so its generation is stable. If it already belongs to a newer loop, the
      // ticket must still be filled, with an empty batch.
      const bool same_loop = inbox_->generation() == generation_;
      inbox_->SampleDepth(ticket);
      inbox_->Fill(ticket, same_loop ? batch : mailbox::Batch());
      inbox_->WakeIfAsleep(ticket);
      if (same_loop) return true;
    }
  }
  mailbox::Batch(batch).Drop();
  return false;
}

}  // namespace pinwheel
