#include "actors/internal/core/traced.h"

#include <optional>
#include <utility>

#include "pinwheel/actors/internal/core/dead_letters.h"
#include "pinwheel/actors/internal/core/delivery.h"
#include "pinwheel/loop/trace/recording.h"
#include "pinwheel/loop/trace/span.h"

namespace pinwheel::internal {
namespace {

struct Traced {
  OwnedEnvelope mail;
  TraceContext trace;
};

void HandleTraced(void* /*instance*/, Envelope& wrapper) {
  const Payload<Traced> payload(wrapper);
  Traced& traced = *payload;
  const LocalActor actor = LocalActor::Current();
  actor.context.activity().cause.set(traced.mail->type);
  const TraceScope scope(traced.trace);
  std::optional<Span> turn;
  if (TraceRecording::AnyActive()) {
    turn.emplace(traced.mail->type->name).MarkAsTurn(Describe(actor.id));
  }
  traced.mail.Consume([&](Envelope& mail) { CallHandler(actor.cell, mail); });
}

bool DiscardTraced(Envelope& wrapper, DeadLetterReason reason) {
  return Discard(std::move((*Payload<Traced>(wrapper)).mail), reason);
}

constexpr MailType kTraced = [] {
  MailType type = TurnType<Traced>("a traced message", &HandleTraced);
  type.counted = true;
  type.drop = &DropMessage;
  type.discard = &DiscardTraced;
  return type;
}();

}  // namespace

OwnedEnvelope WithCurrentTrace(OwnedEnvelope mail) {
  EventLoop* loop = EventLoop::Current();
  const TraceContext* trace =
      loop != nullptr ? LoopInternals(*loop).activity().trace : nullptr;
  if (trace == nullptr) return mail;
  // Only the wrapper holds a reservation.
  const Destination to = DestinationOf(*mail);
  mail->target = to.id().bits();
  return OwnedEnvelope::Of(kTraced, to.bits(), Traced{std::move(mail), *trace});
}

}  // namespace pinwheel::internal
