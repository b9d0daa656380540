#include "pinwheel/actors/internal/core/control.h"

#include "pinwheel/actors/loop_driver.h"
#include "pinwheel/mailbox/inbox.h"

namespace pinwheel::internal {

using mailbox::Batch;

uint64_t SendBatchNow(uint32_t inbox, const Batch& batch) {
  mailbox::Inbox& target = mailbox::Inbox::At(inbox);
  const mailbox::Inbox::Ticket ticket = target.Reserve();
  if (ticket.refused()) {
    Batch(batch).Drop();
    return 0;
  }
  target.Fill(ticket, batch);
  target.WakeIfAsleep(ticket);
  return target.SampleDepth(ticket);
}

void SendBatch(uint32_t inbox, const Batch& batch) {
  const ActorTable& table = ActorTable::At(inbox);
  if (EventLoop::Current() != nullptr) {
    EventLoop::PublishMail();
  } else if (LoopDriver* driver = table.driver()) {
    driver->BeforeOutsideSend();
  }
  const uint64_t depth = SendBatchNow(inbox, batch);
  if (const GlobalFlowControl* flow = table.flow())
    flow->on_inbox_depth(inbox, depth);
}

Envelope& Enqueue(LoopContext& context, uint32_t inbox,
                  OwnedEnvelope envelope) {
  void* memory = context.Allocate(inbox, envelope->type->bytes);
  envelope.MoveTo(memory);
  return *static_cast<Envelope*>(memory);
}

void SendEnvelope(uint32_t inbox, OwnedEnvelope envelope) {
  if (LoopContext* context = LoopContext::Current()) {
    Enqueue(*context, inbox, std::move(envelope));
  } else if (envelope->target != 0) {
    SendBatch(inbox, Batch::OfMail(std::move(envelope)));
  }
}

}  // namespace pinwheel::internal
