#include "pinwheel/actors/internal/delivery.h"

#include <memory>
#include <utility>

#include "pinwheel/actors/internal/actor_class.h"
#include "pinwheel/actors/internal/pressure.h"
#include "pinwheel/actors/internal/stashed_mail.h"
#include "pinwheel/actors/internal/traced.h"

namespace pinwheel::internal {
namespace {

// Holds the place of the unstashed messages among the parked mail.
constexpr MailType kOffer = TurnType<Done>(
    "its stash", [](ActorBase* /*actor*/, Envelope& /*mail*/) {});

bool IsOfferNext(const Cell& cell) {
  return !cell.parked.empty() && cell.parked.front().type == &kOffer;
}

bool IsFree(const Slot& slot) {
  return slot.phase == Phase::kRunning && !slot.busy;
}

bool HasParked(const Slot& slot) {
  return slot.cell != nullptr && !slot.cell->parked.empty();
}

bool MustShed(const Slot& slot) {
  return slot.overflow.get() == Overflow::kDropOldest &&
         slot.backlog.get() > slot.limit.get();
}

void Uncount(const Resident& actor, const Envelope& mail) {
  if (!mail.type->counted) return;
  if (!actor.alive()) return actor.host.stats.taken.Add(1);
  actor.host.Uncount(actor.slot);
  if (actor.slot.congested) ReviewEpisode(actor);
}

void TakeTurn(const Resident& actor, Envelope& mail) {
  Uncount(actor, mail);
  if (actor.slot.times_idleness && mail.type->counted) {
    actor.cell().last_input = actor.host.loop.Now();
  }
  const ActingAs scope(actor, *mail.type);
  RunHandler(actor.slot, mail);
}

// Returns false if nothing is stashed.
bool RefuseOldestStashed(const Resident& actor, Fate fate) {
  const std::unique_ptr<StashedMail>& stash = actor.cell().stash;
  OwnedEnvelope oldest = stash ? stash->TakeOldest() : OwnedEnvelope();
  if (!oldest) return false;
  Refuse(actor, std::move(oldest), fate);
  return true;
}

// Drops the oldest messages that are over the limit, and no other turns.
void Shed(const Resident& actor) {
  Cell& cell = actor.cell();
  while (MustShed(actor.slot) && RefuseOldestStashed(actor, Fate::kFull)) {
  }
  mailbox::EnvelopeList spared;
  while (MustShed(actor.slot) && !cell.parked.empty()) {
    OwnedEnvelope oldest = cell.parked.PopFront();
    if (oldest->type->counted) {
      Refuse(actor, std::move(oldest), Fate::kFull);
    } else {
      spared.PushBack(std::move(oldest));
    }
  }
  cell.parked.Prepend(spared);
}

void TakeParkedTurn(const Resident& actor) {
  Cell& cell = actor.cell();
  const auto take = [&](Envelope& mail) { TakeTurn(actor, mail); };
  OwnedEnvelope offered =
      IsOfferNext(cell) ? cell.stash->TakeOffered() : OwnedEnvelope();
  if (!offered) return cell.parked.PopFront().Consume(take);
  offered.Consume(take);
  cell.stash->EndOffer();
}

void KeepInStash(Envelope& mail, StashedMail::Also also) {
  const Resident actor = Resident::Current();
  actor.host.Count(actor.id);
  std::unique_ptr<StashedMail>& stash = actor.cell().stash;
  if (!stash) stash = std::make_unique<StashedMail>();
  const mailbox::EnvelopeType& type = *mail.type;
  stash->Keep(type, WithCurrentTrace(OwnedEnvelope::Take(mail)), also);
}

void Pump(ActorId id) {
  const std::optional<Resident> actor = Resident::Find(id);
  if (!actor) return;
  if (IsFree(actor->slot) && HasParked(actor->slot)) TakeParkedTurn(*actor);
  actor->slot.pumping = false;
  UpdateGate(*actor);
}

}  // namespace

void Deliver(Envelope& mail) {
  if (Site* site = Site::Current()) [[likely]] {
    const ActorId id = mail.target;
    Slot& slot = site->station.slot(id);
    if (slot.tag.get() == static_cast<uint32_t>(id)) [[likely]] {
      const MailType& type = TypeOf(mail);
      Activity& activity = site->activity();
      site->Uncount(slot);
      activity.cause.set(&type);
      activity.owner.set(id);
      return slot.type.get()->handlers[type.index](slot.actor, mail);
    }
  }
  DeliverSlowly(mail);
}

void DeliverSlowly(Envelope& mail) {
  Host* host = Host::Current();
  if (host == nullptr) return mail.Drop();
  const Resident actor(*host, mail.target);
  if (!actor.alive()) {
    Refuse(actor, OwnedEnvelope::Take(mail), Fate::kGone);
  } else if (CanTakeTurn(actor) && !MustShed(actor.slot)) {
    TakeTurn(actor, mail);
  } else {
    Park(actor, OwnedEnvelope::Take(mail));
  }
}

void DeliverUrgently(OwnedEnvelope mail) {
  const std::optional<Resident> actor = Resident::Find(mail->target);
  if (!actor) return mail.Run();
  if (IsFree(actor->slot)) {
    return mail.Consume([&](Envelope& urgent) { TakeTurn(*actor, urgent); });
  }
  actor->cell().parked.PushFront(std::move(mail));
}

bool CanTakeTurn(const Resident& actor) {
  return IsFree(actor.slot) && !HasParked(actor.slot);
}

void Park(const Resident& actor, OwnedEnvelope mail) {
  actor.cell().parked.PushBack(std::move(mail));
  if (MustShed(actor.slot)) Shed(actor);
  UpdateGate(actor);
}

void UpdateGate(const Resident& actor) {
  Slot& slot = actor.slot;
  const bool direct = CanTakeTurn(actor) && !slot.congested &&
                      !slot.times_idleness &&
                      slot.overflow.get() != Overflow::kDropOldest;
  slot.tag.set((slot.tag.get() & ~Slot::kDetour) |
               (direct ? 0 : Slot::kDetour));
  if (IsFree(slot) && HasParked(slot) && !slot.pumping) {
    slot.pumping = true;
    actor.host.loop.Post([id = actor.id] { Pump(id); });
  }
}

void Stash(Envelope& mail) { KeepInStash(mail, StashedMail::Also::kNothing); }

void StashWithItsType(Envelope& mail) {
  KeepInStash(mail, StashedMail::Also::kItsType);
}

void Unstash(const Resident& actor) {
  Cell* cell = actor.slot.cell;
  if (cell == nullptr || !cell->stash || cell->stash->declined() == 0) return;
  cell->stash->Offer();
  if (!IsOfferNext(*cell)) {
    cell->parked.PushFront(OwnedEnvelope::Of(kOffer, actor.id, Done{}));
  }
  UpdateGate(actor);
}

bool HasUnstashedMail(const Resident& actor) {
  const std::unique_ptr<StashedMail>& stash = actor.cell().stash;
  return actor.slot.backlog.get() > (stash ? stash->declined() : 0);
}

void Refuse(const Resident& actor, OwnedEnvelope mail, Fate fate) {
  Uncount(actor, *mail);
  Bury(std::move(mail), fate);
}

void RefuseAll(const Resident& actor) {
  while (RefuseOldestStashed(actor, Fate::kGone)) {
  }
  mailbox::EnvelopeList& parked = actor.cell().parked;
  while (!parked.empty()) Refuse(actor, parked.PopFront(), Fate::kGone);
}

}  // namespace pinwheel::internal
