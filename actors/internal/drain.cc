#include "pinwheel/actors/internal/drain.h"

#include "pinwheel/actors/internal/delivery.h"
#include "pinwheel/actors/internal/lifecycle.h"

namespace pinwheel::internal {
namespace {

bool HasWorkOrChildren(const Slot& slot) {
  return slot.cell != nullptr &&
         (slot.cell->work != 0 || slot.cell->children.count() != 0);
}

void TakeFirstTurn(ActorBase* instance, Envelope& /*mail*/) {
  const Resident actor = Resident::Current();
  Slot& slot = actor.slot;
  if (slot.draining) return;
  slot.draining = slot.doomed = true;
  if (const auto hook = slot.type.get()->drain) {
    hook(instance);
  } else if (slot.backlog.get() == 0 && !HasWorkOrChildren(slot)) {
    return BeginStop(actor);
  }
  AdvanceDrain(actor);
}

// The mail before it may have begun more work.
void TakeLastTurn(ActorBase* /*instance*/, Envelope& /*mail*/) {
  const Resident actor = Resident::Current();
  if (!HasWorkOrChildren(actor.slot)) return BeginStop(actor);
  actor.cell().drain_is_closing = false;
  AdvanceDrain(actor);
}

constexpr MailType kFirstTurn = TurnType<Done>("draining", &TakeFirstTurn);
constexpr MailType kLastTurn = TurnType<Done>("draining", &TakeLastTurn);

}  // namespace

void SendDrain(ActorId id) { SendUncounted(id, kFirstTurn, Done{}); }

bool HoldsUpDrain(const mailbox::EnvelopeType& cause) {
  return cause.counted || &cause == &kFirstTurn || &cause == &kOutsideRequest;
}

void AdvanceDrain(const Resident& actor) {
  if (!actor.slot.draining || actor.slot.phase != Phase::kRunning) return;
  Cell& cell = actor.cell();
  if (cell.work != 0 || cell.drain_is_closing) return;
  cell.drain_is_closing = true;
  cell.children.Dismiss(actor, Children::Manner::kDrain);
}

void EndDrain(const Resident& actor) {
  SendUncounted(actor.id, kLastTurn, Done{});
}

}  // namespace pinwheel::internal
