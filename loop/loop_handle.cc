#include "pinwheel/loop/loop_handle.h"

#include "pinwheel/loop/event_loop.h"

namespace pinwheel {

bool LoopHandle::Send(const mailbox::Batch& batch) const {
  if (inbox_ != nullptr) {
    EventLoop::PublishMail();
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

ExternalTask::ExternalTask(EventLoop& loop) : loop_(loop.handle()) {
  ++loop.external_tasks_;
}

// The count is decremented by a task on the loop, so that the loop stays alive
// until it has run everything that was sent before.
ExternalTask::~ExternalTask() {
  loop_.Execute([] { --EventLoop::Current()->external_tasks_; });
}

}  // namespace pinwheel
