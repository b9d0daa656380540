#include "pinwheel/actors/internal/core/send.h"

#include <exception>

#include "actors/internal/core/traced.h"
#include "pinwheel/actors/internal/core/control.h"
#include "pinwheel/actors/internal/core/dead_letters.h"
#include "pinwheel/actors/internal/core/delivery.h"
#include "pinwheel/actors/mailbox_overrun.h"

namespace pinwheel::internal {
namespace {

void SendWithinLoop(LoopContext& context, OwnedEnvelope mail,
                    Priority priority) {
  const Destination to = DestinationOf(*mail);
  if (priority == Priority::kOrdinary) {
    Envelope& queued = Enqueue(context, context.inbox(), std::move(mail));
    return to.flag() == Reserved::kYes ? context.AdmitReserved(queued)
                                       : context.Admit(to.id(), queued);
  }
  context.Admit(to.id(), *mail);
  const bool rejected = !mail->type->counted;  // See LoopContext::Admit.
  if (rejected) return;
  if (priority == Priority::kDeferred) {
    return LoopInternals(context.loop()).PostNext(std::move(mail));
  }
  context.loop().Post(
      [mail = std::move(mail)]() mutable { DeliverUrgently(std::move(mail)); });
}

void SendToOtherLoop(OwnedEnvelope mail, Priority priority) {
  const uint32_t inbox = TargetOf(*mail).inbox();
  if (priority == Priority::kOrdinary)
    return SendEnvelope(inbox, std::move(mail));
  // A loop task runs as soon as it arrives, whereas mail joins the back of the
  // queue.
  auto on_arrival = [mail = std::move(mail), priority]() mutable {
    if (LoopContext* context = LoopContext::Current()) {
      SendWithinLoop(*context, std::move(mail), priority);
    }
  };
  SendBatch(inbox, mailbox::Batch::OfTask(
                       OwnedEnvelope::OfTask(std::move(on_arrival))));
}

// Throws MailboxOverrun, unless an asker gets the error instead, or the caller
// is unwinding or being destroyed.
void RefuseOverrun(const LoopContext* context, OwnedEnvelope mail) {
  const ActorId to = TargetOf(*mail);
  const bool had_asker = Discard(std::move(mail), DeadLetterReason::kFull);
  if (had_asker || std::uncaught_exceptions() > 0) return;
  if (context != nullptr && context->actor_in_teardown()) return;
  throw MailboxOverrun(Describe(to) + " is at the hard limit for its mailbox");
}

}  // namespace

void SendSlowly(OwnedEnvelope mail, Priority priority) {
  const Destination to = DestinationOf(*mail);
  if (!to.id()) {
    Discard(std::move(mail), DeadLetterReason::kStopped);
    return;
  }
  LoopContext* context = LoopContext::Current();
  const bool allowed = context != nullptr
                           ? context->flow().AllowSend(to)
                           : ActorTable::Of(to.id()).flow()->allow_send(to);
  if (!allowed) return RefuseOverrun(context, std::move(mail));
  mail = WithCurrentTrace(std::move(mail));
  if (context != nullptr && context->Owns(to.id())) {
    SendWithinLoop(*context, std::move(mail), priority);
  } else {
    SendToOtherLoop(std::move(mail), priority);
  }
}

}  // namespace pinwheel::internal
