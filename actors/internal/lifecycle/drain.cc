#include "pinwheel/actors/internal/lifecycle/drain.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "actors/internal/lifecycle/children.h"
#include "pinwheel/actors/internal/core/control.h"
#include "pinwheel/actors/internal/core/delivery.h"
#include "pinwheel/actors/internal/lifecycle/stop.h"

namespace pinwheel::internal {
namespace {

// It is there from the first task that a drain would wait for.
struct DrainState final : Attachment {
  static constexpr AttachmentKind kKind = AttachmentKind::kDrain;

  uint32_t tasks = 0;
  std::vector<absl::AnyInvocable<void()>> last_steps;
  bool draining_children = false;  // Steps 4 and 5 are under way.
};

void TakeFirstTurn(void* instance, Envelope& mail);
void TakeLastTurn(void* instance, Envelope& mail);

constexpr MailType kFirstTurn = TurnType<NoPayload>("draining", &TakeFirstTurn);
constexpr MailType kLastTurn = TurnType<NoPayload>("draining", &TakeLastTurn);

constexpr EndPolicy kDrainChildren = {
    .end_child = &SendDrain, .on_none_left = [](const LocalActor& parent) {
      SendUncounted(parent.id, kLastTurn, NoPayload{});
    }};

bool DrainWaitsFor(const Cause& cause) {
  return cause.counted || &cause == &kFirstTurn ||
         &cause == &kInputThatDrainAwaits;
}

bool HasWorkOrChildren(const ActorCell& cell) {
  const DrainState* state = cell.Find<DrainState>();
  return (state != nullptr &&
          (state->tasks != 0 || !state->last_steps.empty())) ||
         Children::CountIn(cell) != 0;
}

// They count as one task until they have run.
void RunLastStepsLater(const LocalActor& actor) {
  OnTaskBegun(actor, kFirstTurn);
  RunWithActor(actor.id, [](const LocalActor& self) {
    if (self.cell.phase() != Phase::kRunning) return;
    const ActorScope scope(self, kFirstTurn);
    for (auto& step :
         std::exchange(self.cell.Find<DrainState>()->last_steps, {}))
      step();
    OnTaskEnded(self, kFirstTurn);
  });
}

// Goes on to the next step, unless the actor has to wait.
void Advance(const LocalActor& actor) {
  if (!actor.cell.draining() || actor.cell.phase() != Phase::kRunning) return;
  DrainState& state = actor.cell.FindOrAttach<DrainState>();
  if (state.tasks != 0 || state.draining_children) return;
  if (!state.last_steps.empty()) return RunLastStepsLater(actor);
  state.draining_children = true;
  Children::EndAll(actor, kDrainChildren);
}

void TakeFirstTurn(void* instance, Envelope& /*mail*/) {
  const LocalActor actor = LocalActor::Current();
  ActorCell& cell = actor.cell;
  if (cell.draining()) return;
  cell.BeginDrain();
  if (const auto hook = cell.actor_class()->drain) {
    hook(instance);
  } else if (cell.backlog() == 0 && !HasWorkOrChildren(cell)) {
    return BeginStop(actor);
  }
  Advance(actor);
}

void TakeLastTurn(void* /*instance*/, Envelope& /*mail*/) {
  const LocalActor actor = LocalActor::Current();
  if (!HasWorkOrChildren(actor.cell)) return BeginStop(actor);
  actor.cell.Find<DrainState>()->draining_children = false;
  Advance(actor);
}

}  // namespace

void SendDrain(ActorId id) { SendUncounted(id, kFirstTurn, NoPayload{}); }

void OnTaskBegun(const LocalActor& actor, const Cause& cause) {
  if (DrainWaitsFor(cause)) ++actor.cell.FindOrAttach<DrainState>().tasks;
}

void OnTaskEnded(const LocalActor& actor, const Cause& cause) {
  if (DrainWaitsFor(cause) && --actor.cell.Find<DrainState>()->tasks == 0)
    Advance(actor);
}

void WhenDrained(const LocalActor& actor, absl::AnyInvocable<void()> step) {
  actor.cell.FindOrAttach<DrainState>().last_steps.push_back(std::move(step));
}

}  // namespace pinwheel::internal
