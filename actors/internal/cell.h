// What an actor needs only once it suspends, stashes, has children or is
// watched. It is made on first use, and lasts through restarts.

#ifndef PINWHEEL_ACTORS_INTERNAL_CELL_H_
#define PINWHEEL_ACTORS_INTERNAL_CELL_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/children.h"
#include "pinwheel/actors/internal/id.h"
#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/internal/activity.h"
#include "pinwheel/loop/intrusive_list.h"
#include "pinwheel/mailbox/owned_envelope.h"
#include "pinwheel/mailbox/pool.h"

namespace pinwheel::internal {

class Callback;
class StashedMail;
class Supervisor;
struct Supervised;
struct Watchers;

struct Cell : mailbox::Pooled {
  Cell();
  ~Cell();

  // Mail that came while the actor could not take it.
  mailbox::EnvelopeList parked;
  // Messages that it would not take, if there have been any. They are older
  // than the parked ones.
  std::unique_ptr<StashedMail> stash;

  IntrusiveList<FiberState> fibers;
  FiberState* turn = nullptr;  // The fiber that keeps it busy.
  uint32_t work = 0;           // The other fibers that a drain waits for.
  bool drain_is_closing = false;

  IntrusiveList<Callback> callbacks;
  uint32_t idle_timers = 0;
  TimePoint last_input;

  Children children;
  std::unique_ptr<Supervisor> supervisor;
  std::unique_ptr<Supervised> supervised;

  absl::Status reason;  // Why this instance is stopping.
  std::unique_ptr<Watchers> watchers;
  std::vector<ReplyTo> room_waiters;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CELL_H_
