#include "pinwheel/actors/internal/core/delivery.h"

#include <array>
#include <cstdint>
#include <utility>

#include "pinwheel/actors/internal/core/dead_letters.h"

namespace pinwheel::internal {
namespace {

// An envelope cannot leave the middle of its page, so a rejected one gets a
// type that has the same size and does nothing. The index is the size in words.
constexpr auto kGaps = [] {
  std::array<mailbox::EnvelopeType,
             ((sizeof(Envelope) + mailbox::kMaxInlinePayload) / 8) + 1>
      gaps;
  constexpr auto kNothing = [](Envelope&) {};
  for (uint32_t words = 0; words < gaps.size(); ++words) {
    gaps[words] = {
        .run = kNothing, .bytes = words * 8, .drop = kNothing, .name = "a gap"};
  }
  return gaps;
}();

void Uncount(const LocalActor& actor, const Envelope& mail) {
  if (!mail.type->counted) return;
  if (!actor.alive()) return actor.context.stats().taken.Add(1);
  actor.context.Uncount(actor.cell);
  if (actor.cell.overloaded()) actor.context.flow().OnMessageTaken(actor.id);
}

void Reject(const LocalActor& actor, OwnedEnvelope mail,
            DeadLetterReason reason) {
  Uncount(actor, *mail);
  Discard(std::move(mail), reason);
}

void TakeTurn(const LocalActor& actor, Envelope& mail) {
  Uncount(actor, mail);
  if (mail.type->counted) actor.cell.NoteInput(actor.loop().Now());
  const ActorScope scope(actor, *mail.type);
  CallHandler(actor.cell, mail);
}

void TakeTurn(const LocalActor& actor, OwnedEnvelope mail) {
  mail.Consume([&](Envelope& envelope) { TakeTurn(actor, envelope); });
}

bool MustDropOldest(const ActorCell& cell) {
  return cell.overflow() == Overflow::kDropOldest &&
         cell.backlog() > cell.limit();
}

void DropOldest(const LocalActor& actor) {
  while (MustDropOldest(actor.cell)) {
    OwnedEnvelope oldest = actor.cell.mailbox_access()->TakeOldestMessage();
    if (!oldest) return;  // The rest of the backlog is in the loop's queue.
    Reject(actor, std::move(oldest), DeadLetterReason::kFull);
  }
}

bool CanRedeliver(const ActorCell& cell) {
  return cell.IsBetweenTurns() && cell.has_ready_mail();
}

void Redeliver(const LocalActor& actor) {
  ActorCell& cell = actor.cell;
  if (CanRedeliver(cell)) {
    OwnedEnvelope mail = cell.mailbox_access()->TakeReady();
    if (mail) TakeTurn(actor, std::move(mail));
    cell.mailbox_access()->EndDelivery();
  }
  cell.SetRedelivering(false);
  ScheduleRedelivery(actor);
}

}  // namespace

void Deliver(Envelope& mail) {
  if (LoopContext* context = LoopContext::Current()) [[likely]] {
    const ActorId id = ActorId::FromBits(mail.target);
    ActorCell& cell = context->table().cell(id);
    if (cell.IsOnFastPath(id)) [[likely]] {
      const MailType& type = TypeOf(mail);
      Activity& activity = context->activity();
      context->Uncount(cell);
      activity.cause.set(&type);
      activity.owner.set(id.bits());  // The loop clears it after each task.
      return cell.actor_class()->handlers[type.index](cell.instance(), mail);
    }
  }
  DeliverSlowly(mail);
}

void DeliverSlowly(Envelope& mail) {
  LoopContext* context = LoopContext::Current();
  if (context == nullptr) return mail.Drop();
  const LocalActor actor(*context, TargetOf(mail));
  if (!actor.alive()) {
    Reject(actor, OwnedEnvelope::Take(mail), DeadLetterReason::kStopped);
  } else if (actor.cell.CanTakeTurn() && !MustDropOldest(actor.cell)) {
    TakeTurn(actor, mail);
  } else {
    Park(actor, OwnedEnvelope::Take(mail));
  }
}

void DeliverUrgently(OwnedEnvelope mail) {
  const LocalActor actor(*LoopContext::Current(), TargetOf(*mail));
  if (!actor.alive()) return mail.Run();
  if (actor.cell.IsBetweenTurns()) return TakeTurn(actor, std::move(mail));
  actor.cell.mailbox_access()->ParkFirst(std::move(mail));
}

bool TryTakeInputTurn(const LocalActor& actor, const Cause& cause,
                      absl::FunctionRef<void()> run) {
  if (!actor.cell.CanTakeTurn() || actor.context.current_actor()) return false;
  actor.cell.NoteInput(actor.loop().Now());
  const ActorScope scope(actor, cause);
  run();
  return true;
}

void Park(const LocalActor& actor, OwnedEnvelope mail) {
  actor.cell.mailbox_access()->Park(std::move(mail));
  DropOldest(actor);
  ScheduleRedelivery(actor);
}

void ScheduleRedelivery(const LocalActor& actor) {
  if (!CanRedeliver(actor.cell) || actor.cell.redelivering()) return;
  actor.cell.SetRedelivering(true);
  actor.loop().Post([id = actor.id] { LocalActor::IfAlive(id, Redeliver); });
}

void RejectQueued(const LocalActor& actor, Envelope& mail,
                  DeadLetterReason reason) {
  OwnedEnvelope rejected = OwnedEnvelope::Take(mail);
  mail.type = &kGaps[mail.type->bytes / 8];
  LoopInternals(actor.loop()).local_queue().Retract(mail);
  Reject(actor, std::move(rejected), reason);
}

void RejectMailbox(const LocalActor& actor) {
  while (OwnedEnvelope mail = actor.cell.mailbox_access()->TakeOldest()) {
    Reject(actor, std::move(mail), DeadLetterReason::kStopped);
  }
}

}  // namespace pinwheel::internal
