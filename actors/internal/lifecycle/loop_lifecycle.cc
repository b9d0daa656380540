#include "pinwheel/actors/internal/lifecycle/loop_lifecycle.h"

#include <cstddef>

namespace pinwheel::internal {
namespace {

// Ids move between a table and a loop's stock this many at a time.
constexpr size_t kIdsAtATime = 64;

}  // namespace

ActorId LoopLifecycle::TakeId(ActorTable& table) {
  std::vector<ActorId>& ids = spare_ids_[table.loop_number()];
  if (ids.empty()) table.TakeIds(kIdsAtATime, ids);
  const ActorId id = ids.back();
  ids.pop_back();
  return id;
}

void LoopLifecycle::RetireId(ActorTable& table, ActorId id) {
  std::vector<ActorId>& ids = spare_ids_[loop_number_];
  if (const ActorId next = table.Retire(id)) ids.push_back(next);
  if (ids.size() >= 4 * kIdsAtATime) table.ReturnIds(2 * kIdsAtATime, ids);
}

}  // namespace pinwheel::internal
