// The actors of one runtime, as a tree that spans its loops. This is all that
// lifecycle/ knows of the runtime, which derives from it.

#ifndef PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_ACTOR_TREE_H_
#define PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_ACTOR_TREE_H_

#include <atomic>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/loop_context.h"

namespace pinwheel::internal {

// Any thread may use it, once it has been set up.
class ActorTree {
 public:
  // The parent of the top-level actors. It lives on loop 0.
  ActorId root() const { return root_; }
  int loop_count() const { return static_cast<int>(loops_.size()); }
  // Throws std::out_of_range.
  LoopContext& loop(int number) const;

  // Counts the top-level spawns from other threads, to spread them over loops.
  uint32_t NextPlacement() { return placements_++; }
  // Whether any loop has begun to close. No top-level actor is spawned then.
  bool closing() const { return closing_loops_ != 0; }

  // The root, or a top-level actor that will not be restarted, has failed. That
  // is fatal if it failed to start or used up a restart budget.
  virtual void OnFatalFailure(const absl::Status& error) = 0;
  virtual void OnUnwatchedFailure(const absl::Status& error) = 0;
  // On the root's loop.
  virtual void OnTopLevelActorGone() = 0;

 protected:
  ActorTree() = default;
  ~ActorTree() = default;

  // For the set-up, before any loop runs.
  void AddLoop(LoopContext& context) { loops_.push_back(&context); }
  void SetRoot(ActorId root) { root_ = root; }

  void NoteLoopClosing() { ++closing_loops_; }
  int closing_loops() const { return closing_loops_; }

 private:
  std::vector<LoopContext*> loops_;
  ActorId root_;
  std::atomic<uint32_t> placements_ = 0;
  std::atomic<int> closing_loops_ = 0;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_ACTOR_TREE_H_
