#include "actors/internal/flow/cycle_check.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "actors/internal/flow/pressure.h"
#include "pinwheel/actors/internal/ask/reply.h"
#include "pinwheel/actors/internal/core/control.h"
#include "pinwheel/actors/internal/core/stash.h"

namespace pinwheel::internal {
namespace {

constexpr uint32_t kMaxHops = 4096;
constexpr uint32_t kMaxBranches = 256;

// The message that such an actor needs may be the one that is waiting.
bool HoldsOnlyStash(const ActorCell& cell) {
  return !cell.busy() && cell.backlog() != 0 && !HasMessagesOutsideStash(cell);
}

// One step of a check. It sends a copy of itself to each next actor.
class Step {
 public:
  explicit Step(const CycleCheck& check) : check_(check) {}

  void operator()(const LocalActor& actor) {
    ActorCell& cell = actor.cell;
    const bool is_cycle =
        actor.id == check_.waiter && (hops_ > 0 || check_.waiter_is_busy);
    if (is_cycle || (check_.repeated && HoldsOnlyStash(cell))) {
      return SendStatus(check_.reply_to, absl::OkStatus());
    }
    // The chain may end in a cycle of others, which Brent's method finds.
    if (actor.id == landmark_ || ++hops_ > kMaxHops) return;
    if (std::has_single_bit(hops_)) landmark_ = actor.id;
    if (const FiberState* turn = cell.turn_fiber()) {
      const ActorId next = AwaitedActor(*turn);
      next ? RunWithActor(next, *this) : FollowTasks(cell.fibers());
    } else if (cell.phase() == Phase::kDormant) {
      RunWithActor(cell.parent(),
                   [step = *this, child = actor.id](const LocalActor& parent) {
                     step.FollowStart(parent, child);
                   });
    }
  }

 private:
  // A handler that waits for no actor may be waiting for its own tasks. That is
  // a guess, so only a repeated check makes it, and senders merely trickle.
  void FollowTasks(const IntrusiveList<FiberState>& fibers) {
    if (!check_.repeated) return;
    std::vector<ActorId> awaited;
    for (const FiberState* fiber = fibers.front();
         fiber != nullptr && awaited.size() < branches_;
         fiber = fibers.After(*fiber)) {
      const ActorId whom = AwaitedActor(*fiber);
      if (whom && std::ranges::count(awaited, whom) == 0)
        awaited.push_back(whom);
    }
    if (!awaited.empty()) branches_ /= awaited.size();
    for (const ActorId whom : awaited) RunWithActor(whom, *this);
  }

  // A dormant actor waits for an earlier sibling to start, and that may wait
  // for its own children.
  void FollowStart(const LocalActor& parent, ActorId child) const {
    const ActorId sibling =
        Pressure::Of(parent.context).starting_ahead_of()(parent, child);
    if (!sibling) return;
    RunWithActor(sibling, [step = *this](const LocalActor& actor) mutable {
      actor.cell.phase() == Phase::kRunning ? step.FollowStart(actor, {})
                                            : step(actor);
    });
  }

  CycleCheck check_;
  uint32_t hops_ = 0;
  ActorId landmark_;
  uint32_t branches_ = kMaxBranches;  // This copy's share of them.
};

}  // namespace

void StartCycleCheck(ActorId bottleneck, const CycleCheck& check) {
  RunWithActor(bottleneck, Step(check));
}

}  // namespace pinwheel::internal
