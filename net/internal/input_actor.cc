#include "pinwheel/net/internal/input_actor.h"

#include "pinwheel/actors/internal/drain.h"
#include "pinwheel/loop/internal/loop_internals.h"

namespace pinwheel::internal {

void InputActor::MarkTurnAsRequest() {
  LoopInternals(EventLoop::Here()).activity().cause.set(&kOutsideRequest);
}

}  // namespace pinwheel::internal
