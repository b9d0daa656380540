// Gathers what only a runtime's own loops may look at, from another loop. Each
// visit is short, so that a million actors hold no loop up, and a loop that
// does not answer is passed over.

#ifndef PINWHEEL_NET_ADMIN_INTERNAL_INVENTORY_H_
#define PINWHEEL_NET_ADMIN_INTERNAL_INVENTORY_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "pinwheel/actors/inspect.h"
#include "pinwheel/actors/runtime.h"
#include "pinwheel/loop/task.h"

namespace pinwheel::internal {

// A place in the tables of a runtime's loops.
struct InventoryCursor {
  int loop = 0;
  uint32_t slot = 0;
};

template <typename T>
struct Inventory {
  std::vector<T> found;
  std::vector<int> unresponsive_loops;
  std::optional<InventoryCursor> next;  // Only of a page that is not the last.
};

// The greater an actor's rank, the earlier it is listed.
using Rank = int64_t (*)(const ActorInfo&);

// The age of its oldest wait.
int64_t LongestWait(const ActorInfo& actor);

Task<Inventory<ActorInfo>> PageOfActors(const Runtime& runtime,
                                        InventoryCursor from, size_t limit);
Task<Inventory<ActorInfo>> TopActors(const Runtime& runtime, Rank rank,
                                     size_t limit);
// The newest first.
Task<Inventory<FailureInfo>> LatestFailures(const Runtime& runtime,
                                            size_t limit);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_NET_ADMIN_INTERNAL_INVENTORY_H_
