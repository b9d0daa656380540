#include "pinwheel/actors/internal/core/loop_context.h"

namespace pinwheel::internal {

LoopContext::LoopContext(const LoopOptions& options,
                         const TableSettings& settings, Observer& observer)
    : loop_(options),
      inbox_(LoopInternals(loop_).inbox().index()),
      table_(ActorTable::At(inbox_)),
      observer_(observer) {
  table_.Open(settings);
}

void LoopContext::Connect(FlowControl& flow, Attachment& attachment) {
  flow_ = &flow;
  attachment_ = &attachment;
  LoopInternals(loop_).SetExtension(this);
  LoopInternals(loop_).outbox().set_depth_observer(
      table_.flow()->on_inbox_depth);
  loop_.KeepAlive(true);
}

LoopContext::~LoopContext() {
  LoopInternals(loop_).Close();
  LoopInternals(loop_).SetExtension(nullptr);
  table_.Close();
}

void LoopContext::AdmitReserved(Envelope& mail) {
  const ActorId to = TargetOf(mail);
  mail.target = to.bits();
  if (!Count(to)) flow_->OnOverLimit(mail, Reserved::kYes);
}

// One more message for an actor that is known to be over its limit tells flow
// control nothing new. Most of a batch from many senders is of that kind.
void LoopContext::ReportOverLimit(Envelope& mail) {
  const ActorId to = ActorId::FromBits(mail.target);
  const ActorCell& cell = table_.cell(to);
  const bool known = cell.over_limit() && cell.Holds(to) &&
                     cell.overflow() == Overflow::kSlowSenders &&
                     cell.backlog() < flow_hints_.next_reported_backlog;
  if (!known) flow_->OnOverLimit(mail, Reserved::kNo);
}

void LoopContext::OnArrival(mailbox::Cursor mail) {
  mailbox::ForEachEnvelope(mail.next, mail.limit, [this](Envelope& envelope) {
    if (!envelope.type->counted) return;
    if (DestinationOf(envelope).flag() == Reserved::kNo) [[likely]] {
      return Admit(ActorId::FromBits(envelope.target), envelope);
    }
    AdmitReserved(envelope);
    ReleaseReservation(TargetOf(envelope));
  });
}

}  // namespace pinwheel::internal
