// Finds whether a wait for capacity would never end. It follows the chain of
// suspended handlers that begins at the overloaded actor, from loop to loop. If
// that leads back to the waiter, the waiter is answered, and so let through.

#ifndef PINWHEEL_ACTORS_INTERNAL_FLOW_CYCLE_CHECK_H_
#define PINWHEEL_ACTORS_INTERNAL_FLOW_CYCLE_CHECK_H_

#include "pinwheel/actors/internal/ask/reply_address.h"
#include "pinwheel/actors/internal/core/actor_id.h"

namespace pinwheel::internal {

struct CycleCheck {
  ActorId waiter;  // The actor that waits for capacity, if one does.
  ReplyAddress reply_to;
  bool waiter_is_busy;  // It takes no mail while it waits.
  bool repeated;        // The wait has lasted a while, so guesses are allowed.
};

// Any thread.
void StartCycleCheck(ActorId bottleneck, const CycleCheck& check);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_FLOW_CYCLE_CHECK_H_
