#include "pinwheel/actors/internal/traced.h"

#include <optional>
#include <utility>

#include "pinwheel/actors/internal/delivery.h"
#include "pinwheel/loop/trace/recording.h"
#include "pinwheel/loop/trace/span.h"

namespace pinwheel::internal {
namespace {

struct Traced {
  OwnedEnvelope mail;
  TraceContext trace;
};

void HandleTraced(ActorBase* /*actor*/, Envelope& wrapper) {
  const Payload<Traced> traced(wrapper);
  const Resident actor = Resident::Current();
  Activity& activity = actor.host.activity();
  activity.cause.set((*traced).mail->type);
  const TraceContext* outer = std::exchange(activity.trace, &(*traced).trace);
  std::optional<Span> turn;
  if (TraceRecording::AnyActive()) {
    turn.emplace((*traced).mail->type->name).MarkAsTurn(Describe(actor.id));
  }
  (*traced).mail.Consume([&](Envelope& mail) { RunHandler(actor.slot, mail); });
  turn.reset();
  activity.trace = outer;
}

constexpr MailType kTraced = [] {
  MailType type = TurnType<Traced>("a traced message", &HandleTraced);
  type.counted = true;
  type.drop = &DropMail;
  return type;
}();

}  // namespace

OwnedEnvelope WithCurrentTrace(OwnedEnvelope mail) {
  EventLoop* loop = EventLoop::Current();
  const TraceContext* trace =
      loop != nullptr ? LoopInternals(*loop).activity().trace : nullptr;
  if (trace == nullptr) return mail;
  const ActorId to = mail->target;
  mail->target &= ~kIdFlag;  // Only the wrapper holds a reservation.
  return OwnedEnvelope::Of(kTraced, to, Traced{std::move(mail), *trace});
}

OwnedEnvelope WithoutTrace(OwnedEnvelope mail) {
  if (mail->type != &kTraced) return mail;
  OwnedEnvelope inner;
  mail.Consume([&](Envelope& wrapper) {
    inner = std::move((*Payload<Traced>(wrapper)).mail);
  });
  return inner;
}

}  // namespace pinwheel::internal
