#include "pinwheel/actors/internal/core/dead_letters.h"

#include <atomic>

#include "pinwheel/actors/internal/core/actor_table.h"
#include "pinwheel/actors/internal/core/loop_context.h"

namespace pinwheel::internal {
namespace {

constinit std::atomic<uint64_t> process_total = 0;

}  // namespace

absl::Status ErrorFor(ActorId target, DeadLetterReason reason) {
  if (reason == DeadLetterReason::kStopped) {
    return absl::UnavailableError(target ? Describe(target) + " has stopped"
                                         : "the ref names no actor");
  }
  if (reason == DeadLetterReason::kTooLate) {
    return absl::UnavailableError("the asker no longer waits");
  }
  if (reason == DeadLetterReason::kSelfAsk) {
    return absl::FailedPreconditionError(
        Describe(target) +
        " asked itself from a handler, and takes no mail until that ends");
  }
  return absl::ResourceExhaustedError(Describe(target) + " is overloaded");
}

void RecordDeadLetter(ActorId target, std::string_view message,
                      DeadLetterReason reason) {
  process_total.fetch_add(1, std::memory_order_relaxed);
  LoopContext* context = LoopContext::Current();
  if (context == nullptr) return;
  context->stats().dead_letters.Add(1);
  if (reason == DeadLetterReason::kFull) context->stats().dropped.Add(1);
  context->observer().OnDeadLetter(target, message, reason);
}

uint64_t RecordedDeadLetters() { return process_total; }

bool Discard(OwnedEnvelope mail, DeadLetterReason reason) {
  if (!mail->type->counted) return false;
  bool had_asker = false;
  mail.Consume([&](Envelope& message) {
    had_asker = TypeOf(message).discard(message, reason);
  });
  return had_asker;
}

void DropMessage(Envelope& mail) {
  if (DestinationOf(mail).flag() == Reserved::kYes)
    ReleaseReservation(TargetOf(mail));
  Discard(OwnedEnvelope::Take(mail), DeadLetterReason::kStopped);
}

}  // namespace pinwheel::internal
