#include "pinwheel/actors/internal/lifecycle/spawn.h"

#include <memory>
#include <utility>
#include <vector>

#include "actors/internal/lifecycle/children.h"
#include "actors/internal/lifecycle/start.h"
#include "actors/internal/lifecycle/supervised.h"
#include "pinwheel/actors/internal/core/control.h"
#include "pinwheel/actors/internal/lifecycle/loop_lifecycle.h"
#include "pinwheel/actors/internal/lifecycle/stop.h"
#include "pinwheel/actors/internal/lifecycle/supervision.h"

namespace pinwheel::internal {
namespace {

// The calling thread's loop, if that is one of the tree's.
LoopContext* CallerIn(const ActorTree& tree) {
  LoopContext* context = LoopContext::Current();
  return context != nullptr && &LoopLifecycle::Of(*context).tree() == &tree
             ? context
             : nullptr;
}

LoopContext& ChooseLoop(ActorTree& tree, LoopContext* caller, int loop) {
  if (loop == kCallersLoop && caller != nullptr) return *caller;
  if (loop != kCallersLoop && loop != kAnyLoop) return tree.loop(loop);
  const uint32_t placement = caller != nullptr
                                 ? LoopLifecycle::Of(*caller).NextPlacement()
                                 : tree.NextPlacement();
  return tree.loop(placement % tree.loop_count());
}

ActorId TakeId(const LoopContext* caller, ActorTable& table) {
  if (caller != nullptr) return LoopLifecycle::Of(*caller).TakeId(table);
  std::vector<ActorId> one;
  table.TakeIds(1, one);
  return one.front();
}

// On the new actor's loop.
LocalActor InitSlot(const SpawnRequest& request) {
  const LocalActor actor(*LoopContext::Current(), request.id);
  actor.cell.Init(request.parent, request.daemon);
  actor.context.stats().actors.Add(1);
  return actor;
}

// Adds a child to its parent's list, and then calls `then(parent)`. An actor
// spawns on its own loop, so that happens at once. The root's children are
// spawned from anywhere, and so are always added by a task.
template <typename F>
void AddChild(const SpawnRequest& request, const ActorClass& type, F then) {
  const auto add = [request, &type, then] {
    const bool added =
        LocalActor::IfAlive(request.parent, [&](const LocalActor& parent) {
          parent.cell.FindOrAttach<Children>().Add(parent, request.id, type,
                                                   request.daemon);
          then(parent);
        });
    if (!added) SendStop(request.id);
  };
  const LoopContext* context = LoopContext::Current();
  const bool on_parents_loop =
      context != nullptr && context->Owns(request.parent);
  if (on_parents_loop &&
      request.parent != LoopLifecycle::Of(*context).tree().root()) {
    add();
  } else {
    RunOnLoopOf(request.parent, add);
  }
}

}  // namespace

Parent AsParent(ActorId id) {
  return {LoopLifecycle::Of(LocalActor::OnThisThread(id).context).tree(), id};
}

SpawnRequest PrepareSpawn(const Parent& parent, const ActorClass& type,
                          const SpawnOptions* options) {
  ActorTree& tree = parent.tree;
  LoopContext* caller = CallerIn(tree);
  const bool top_level = parent.id == tree.root();
  if (top_level ? tree.closing()
                : caller->table().cell(parent.id).phase() == Phase::kStopping) {
    return {};
  }
  const int usual = top_level ? kAnyLoop : kCallersLoop;
  ActorTable& table =
      ChooseLoop(tree, caller, options ? options->loop.value_or(usual) : usual)
          .table();
  const ActorId id = TakeId(caller, table);
  // Mail may be sent before the request arrives, so the limits are set from
  // here.
  ActorCell& cell = table.cell(id);
  cell.Configure(type);
  if (options == nullptr) return {id, parent.id};
  cell.ConfigureMailbox(options->mailbox_limit, options->overflow);
  if (!options->name.empty()) table.SetName(id, options->name);
  return {id, parent.id, options->daemon};
}

void AddToParent(const SpawnRequest& request, const ActorClass& type) {
  AddChild(request, type, [](const LocalActor& /*parent*/) {});
}

void InitAndConstruct(const SpawnRequest& request,
                      absl::FunctionRef<void*()> new_instance) {
  Construct(InitSlot(request), new_instance);
}

// The request is sent first, so that the supervisor's order to start cannot
// overtake it.
void SpawnSupervised(const SpawnRequest& request, const ActorClass& type,
                     Restart restart,
                     absl::AnyInvocable<void*()> new_instance) {
  auto supervised =
      std::make_unique<Supervised>(std::move(new_instance), restart);
  RunOnLoopOf(request.id,
              [request, supervised = std::move(supervised)]() mutable {
                InitSlot(request).cell.Attach(std::move(supervised));
              });
  AddChild(request, type, [child = request.id](const LocalActor& parent) {
    AddSupervisedChild(parent, child);
  });
}

}  // namespace pinwheel::internal
