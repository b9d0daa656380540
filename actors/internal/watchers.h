// The watched actor's side of death_watch.h.

#ifndef PINWHEEL_ACTORS_INTERNAL_WATCHERS_H_
#define PINWHEEL_ACTORS_INTERNAL_WATCHERS_H_

#include <cstdint>
#include <unordered_map>

#include "pinwheel/actors/internal/host.h"

namespace pinwheel::internal {

struct Watchers {
  // They hear in the order in which they came.
  std::unordered_map<ReplyTo, uint64_t> ranks;
  uint64_t next_rank = 0;
};

// Tells the watchers, and remembers a failure for those that come late.
void AnnounceDeath(Host& host, ActorId id, const Cell& cell);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_WATCHERS_H_
