#include "pinwheel/loop/loop_handle.h"

#include "pinwheel/loop/event_loop.h"

namespace pinwheel {

bool LoopHandle::Send(const mailbox::Batch& batch) const {
  if (inbox_ != nullptr) {
    EventLoop::PublishMail();
    const mailbox::Inbox::Ticket ticket = inbox_->Reserve();
    if (!ticket.refused()) {
      // The ticket keeps the inbox from changing hands during this check.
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

// The count drops on the loop itself, behind any result sent before it.
ExternalTask::~ExternalTask() {
  loop_.Execute([] { --EventLoop::Current()->external_tasks_; });
}

}  // namespace pinwheel
