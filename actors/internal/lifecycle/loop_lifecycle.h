// What one loop keeps in order to spawn, construct and stop its actors.

#ifndef PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_LOOP_LIFECYCLE_H_
#define PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_LOOP_LIFECYCLE_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/attachment.h"
#include "pinwheel/actors/internal/core/loop_context.h"
#include "pinwheel/actors/internal/lifecycle/actor_tree.h"
#include "pinwheel/actors/internal/lifecycle/failure_log.h"
#include "pinwheel/loop/internal/fiber.h"

namespace pinwheel::internal {

// It is the attachment of a LoopContext, and belongs to that loop's thread. It
// is aligned so that no two loops write to one cache line.
class alignas(64) LoopLifecycle final : public Attachment {
 public:
  LoopLifecycle(ActorTree& tree, int loop_number, int loop_count)
      : tree_(tree),
        loop_number_(loop_number),
        placements_(loop_number + 1),
        spare_ids_(loop_count) {}

  static LoopLifecycle& Of(const LoopContext& context) {
    return static_cast<LoopLifecycle&>(context.attachment());
  }

  ActorTree& tree() const { return tree_; }
  FailureLog& failure_log() { return failure_log_; }

  // Counts this loop's spawns with kAnyLoop, to spread them over the loops.
  uint32_t NextPlacement() { return placements_++; }

  // An unused id in the table of any loop of this runtime. The table has a
  // lock, so this loop keeps a stock of ids from each.
  ActorId TakeId(ActorTable& table);
  // Makes an id of this loop's own table stale, and reuses its slot.
  void RetireId(ActorTable& table, ActorId id);

  // The actor whose constructor is about to run. ActorBase takes the id.
  void SetIdToConstruct(ActorId id) { id_to_construct_ = id; }
  ActorId TakeIdToConstruct() { return std::exchange(id_to_construct_, {}); }

  // Tasks that a constructor has started. They begin when it returns, so that
  // none is left without its actor if it throws.
  void AddEarlyTask(Fiber task) { early_tasks_.push_back(task); }
  bool has_early_tasks() const { return !early_tasks_.empty(); }
  std::vector<Fiber> TakeEarlyTasks() {
    return std::exchange(early_tasks_, {});
  }

 private:
  ActorTree& tree_;
  const int loop_number_;
  uint32_t placements_;
  std::vector<std::vector<ActorId>> spare_ids_;  // By the number of their loop.
  ActorId id_to_construct_;
  std::vector<Fiber> early_tasks_;
  FailureLog failure_log_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_LOOP_LIFECYCLE_H_
