#include "pinwheel/actors/internal/spawn.h"

#include <memory>
#include <utility>
#include <vector>

#include "pinwheel/actors/internal/lifecycle.h"
#include "pinwheel/actors/internal/runtime_core.h"
#include "pinwheel/actors/internal/supervisor.h"

namespace pinwheel::internal {
namespace {

// The caller's loop, if it is one of this runtime.
Host* CallerIn(const RuntimeCore& core) {
  Host* host = Host::Current();
  return host != nullptr && &host->core == &core ? host : nullptr;
}

Host& Place(RuntimeCore& core, Host* caller, int loop) {
  if (loop == kCallersLoop && caller != nullptr) return *caller;
  if (loop != kCallersLoop && loop != kAnyLoop) return core.host(loop);
  const uint32_t turn =
      caller != nullptr ? caller->next_loop++ : core.next_loop++;
  return core.host(turn % core.loop_count());
}

ActorId TakeId(Host* caller, Host& target) {
  if (caller != nullptr) return caller->TakeId(target);
  std::vector<ActorId> one;
  target.station.TakeIds(1, one);
  return one.front();
}

// Before the birth, since mail may be sent at once.
void Configure(Station& station, ActorId id, const SpawnOptions& options) {
  Slot& slot = station.slot(id);
  if (options.mailbox_limit != 0) slot.limit.set(options.mailbox_limit);
  if (options.overflow != Overflow::kSlowSenders) {
    slot.overflow.set(options.overflow);
  }
  if (!options.name.empty()) station.SetName(id, options.name);
}

Resident MoveIn(const Birth& birth) {
  const Resident actor(*Host::Current(), birth.id);
  actor.slot.type.set(birth.type);
  actor.slot.parent = birth.parent;
  actor.slot.daemon = birth.daemon;
  actor.host.stats.actors.Add(1);
  return actor;
}

// An actor's own loop is the caller's, but the root's need not be.
template <typename F>
void WithParent(const Birth& birth, F use) {
  const auto find_and_use = [parent = birth.parent, child = birth.id, use] {
    if (const std::optional<Resident> found = Resident::Find(parent)) {
      use(*found);
    } else {
      SendStop(child);
    }
  };
  const Site* site = Site::Current();
  if (site != nullptr && site->Owns(birth.parent) &&
      site->station.slot(birth.parent).parent != 0) {
    find_and_use();
  } else {
    SendControl(birth.parent, find_and_use);
  }
}

}  // namespace

Birth PlanBirth(RuntimeCore& core, ActorId parent, const ActorClass& type,
                const SpawnOptions* options) {
  Host* caller = CallerIn(core);
  const bool top_level = parent == core.root();
  if (top_level ? core.closing()
                : caller->station.slot(parent).phase == Phase::kStopping) {
    return {};
  }
  const int usual = top_level ? kAnyLoop : kCallersLoop;
  Host& target =
      Place(core, caller, options ? options->loop.value_or(usual) : usual);
  const ActorId id = TakeId(caller, target);
  if (options != nullptr) Configure(target.station, id, *options);
  return {id, parent, &type, options != nullptr && options->daemon};
}

void AnnounceBirth(const Birth& birth) {
  WithParent(birth, [birth](const Resident& parent) {
    parent.cell().children.Add(parent, birth);
  });
}

void Bear(const Birth& birth, absl::FunctionRef<ActorBase*()> build) {
  Build(MoveIn(birth), build);
}

// The birth goes first here, since the supervisor's order to start must not
// overtake it.
void SendSupervisedBirth(const Birth& birth, Restart restart, Recipe recipe) {
  auto supervised = std::make_unique<Supervised>(std::move(recipe), restart);
  SendControl(birth.id, [birth, supervised = std::move(supervised)]() mutable {
    const Resident actor = MoveIn(birth);
    actor.slot.phase = Phase::kDormant;
    actor.cell().supervised = std::move(supervised);
  });
  WithParent(birth, [birth](const Resident& parent) {
    parent.cell().children.Add(parent, birth);
    if (parent.slot.phase != Phase::kStopping)
      SupervisorOf(parent).Add(birth.id);
  });
}

}  // namespace pinwheel::internal
