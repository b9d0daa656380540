// Tells when a backlog has become a danger to the process.

#ifndef PINWHEEL_ACTORS_INTERNAL_FLOW_HARD_LIMIT_H_
#define PINWHEEL_ACTORS_INTERNAL_FLOW_HARD_LIMIT_H_

#include <algorithm>
#include <cstdint>

#include "pinwheel/actors/internal/core/actor_table.h"
#include "pinwheel/loop/clock.h"

namespace pinwheel::internal {

// What messages hold on the heap is unknown, so this watches the memory of the
// process, and looks only when a backlog sets a record.
class BacklogGauge {
 public:
  // Below this, Exceeds says no without a look at the memory.
  uint64_t NextBacklogToCheck(const ActorTable& table) const {
    return std::min<uint64_t>(table.hard_limit(), next_look_);
  }
  bool Exceeds(uint64_t backlog, const ActorTable& table) {
    return backlog >= NextBacklogToCheck(table) && Look(backlog, table);
  }

  // Forgets the record, so that earlier growth is not blamed on a later
  // backlog. The second form does that at most once a second.
  void Reset();
  void Relax(TimePoint now);

 private:
  static constexpr uint64_t kFirstLook = 256;

  bool Look(uint64_t backlog, const ActorTable& table);

  uint64_t next_look_ = kFirstLook;
  int64_t baseline_ = 0;  // Resident bytes at the first look.
  TimePoint relaxed_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_FLOW_HARD_LIMIT_H_
