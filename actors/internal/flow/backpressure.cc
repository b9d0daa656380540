#include "pinwheel/actors/internal/flow/backpressure.h"

#include <utility>

#include "actors/internal/flow/episodes.h"
#include "actors/internal/flow/pressure.h"
#include "pinwheel/actors/internal/flow/capacity.h"

namespace pinwheel::internal {
namespace {

class CapacityCallback final : public Callback, CapacityWait {
 public:
  // Whether it is the owner's own sending that the bottleneck holds up.
  enum class HoldsUpOwner : bool { kNo, kYes };

  CapacityCallback(const LocalActor& owner, ActorId bottleneck,
                   HoldsUpOwner holds_up, Action action)
      : Callback(owner, kPlainCause, std::move(action)),
        holds_up_owner_(holds_up == HoldsUpOwner::kYes) {
    WaitFor(bottleneck, holds_up_owner_ ? owner.id : ActorId(),
            /*waiter_is_busy=*/false);
  }

 private:
  void OnCapacity() override {
    if (holds_up_owner_) Pressure::Of(owner().context).ClearMark(owner());
    Trigger();
  }

  const bool holds_up_owner_;
};

}  // namespace

const GlobalFlowControl& GlobalBackpressure() { return Pressure::kGlobal; }

std::unique_ptr<FlowControl> MakeBackpressure(
    LoopContext& context, Pressure::StartingAheadOf starting_ahead_of) {
  return std::make_unique<Pressure>(context, starting_ahead_of);
}

bool AnyCongestion() { return AnyEpisode(); }

bool IsAtHardLimit(ActorId id) { return IsOverrun(id); }

bool IsCongested(const LocalActor& actor) {
  return static_cast<bool>(BottleneckOfSender(actor));
}

Callback* WhenUncongested(const LocalActor& owner, Callback::Action action) {
  const ActorId bottleneck = BottleneckOfSender(owner);
  if (!bottleneck) return Callback::AfterWaitingMail(owner, std::move(action));
  return new CapacityCallback(owner, bottleneck,
                              CapacityCallback::HoldsUpOwner::kYes,
                              std::move(action));
}

Callback* WhenHasCapacity(const LocalActor& owner, ActorId other,
                          Callback::Action action) {
  if (!other) return Callback::AfterWaitingMail(owner, std::move(action));
  const ActorId bottleneck = BottleneckOfTarget(other);
  return new CapacityCallback(owner, bottleneck ? bottleneck : other,
                              CapacityCallback::HoldsUpOwner::kNo,
                              std::move(action));
}

void SetExcessWork(const LocalActor& actor, size_t items) {
  Pressure::Of(actor.context).SetExcessWork(actor, items);
}

}  // namespace pinwheel::internal
