#include "pinwheel/actors/internal/ask/message.h"

#include "pinwheel/actors/internal/ask/reply.h"

namespace pinwheel::internal {

bool ReportDiscarded(const Envelope& mail, ReplyAddress asker,
                     DeadLetterReason reason) {
  RecordDeadLetter(TargetOf(mail), mail.type->name, reason);
  if (!asker) return false;
  SendStatus(asker, ErrorFor(TargetOf(mail), reason));
  return true;
}

}  // namespace pinwheel::internal
