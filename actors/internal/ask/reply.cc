#include "pinwheel/actors/internal/ask/reply.h"

#include <exception>

#include "absl/strings/cord.h"
#include "actors/internal/ask/blocked_thread.h"
#include "pinwheel/actors/internal/ask/reply_table.h"
#include "pinwheel/actors/internal/core/dead_letters.h"

namespace pinwheel::internal {

void DeliverReply(Envelope& reply) {
  if (!PendingReply::Complete(reply)) return DropReply(reply);
  ReplyTypeOf(reply).destroy(reply);
}

void DropReply(Envelope& reply) {
  if (!ReplyTypeOf(reply).is_status) {
    RecordDeadLetter({}, reply.type->name, DeadLetterReason::kTooLate);
  }
  ReplyTypeOf(reply).destroy(reply);
}

void SendToBlockedThread(OwnedEnvelope reply) {
  BlockedThread::Wake(std::move(reply));
}

// The receiver gets an error that it shares with no other thread. Copies count
// their references inside abseil, where ThreadSanitizer cannot see the order.
void SendStatus(ReplyAddress to, absl::Status status) {
  if (!to) return;
  absl::Status own(status.code(), status.message());
  status.ForEachPayload([&](absl::string_view type, const absl::Cord& payload) {
    own.SetPayload(type, payload);
  });
  SendValue(to, std::move(own));
}

void ReplyPromise::Break(ReplyAddress to) {
  const LoopContext* context = LoopContext::Current();
  if (context != nullptr && context->actor_in_teardown()) {
    SendStatus(
        to, ErrorFor(context->actor_in_teardown(), DeadLetterReason::kStopped));
  } else if (std::uncaught_exceptions() > 0) {
    SendStatus(to, absl::InternalError("the handler threw before it replied"));
  } else {
    SendStatus(to, absl::CancelledError("the request was dropped unanswered"));
  }
}

}  // namespace pinwheel::internal
