// Running totals for the actors of one loop. Only that loop writes them, with
// plain stores, and any thread may read them.
//
//   uint64_t restarts = runtime.stats(0).restarts.get();

#ifndef PINWHEEL_ACTORS_STATS_H_
#define PINWHEEL_ACTORS_STATS_H_

#include <cstdint>

#include "pinwheel/loop/internal/activity.h"

namespace pinwheel {

struct ActorStats {
  // Messages that are waiting on the loop.
  uint64_t backlog() const {
    const uint64_t left = taken.get();
    const uint64_t entered = queued.get();
    return entered > left ? entered - left : 0;
  }

  // Messages that have entered a mailbox, and left one. A stashed message does
  // both again.
  internal::Published<uint64_t> queued;
  internal::Published<uint64_t> taken;
  internal::Published<uint64_t> actors;  // Alive now.
  internal::Published<uint64_t> failures;
  internal::Published<uint64_t> restarts;
  internal::Published<uint64_t> dead_letters;
  // Those dead letters that a mailbox's limit caused.
  internal::Published<uint64_t> dropped;
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_STATS_H_
