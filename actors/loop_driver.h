// What runs a runtime's loops. The default gives each loop a thread, and a
// simulation steps them all on the caller's.

#ifndef PINWHEEL_ACTORS_LOOP_DRIVER_H_
#define PINWHEEL_ACTORS_LOOP_DRIVER_H_

#include "absl/functional/function_ref.h"
#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/event_loop.h"

namespace pinwheel {

class LoopDriver {
 public:
  virtual ~LoopDriver() = default;

  // Begins to run a loop. `index` is its number in its runtime.
  virtual void Start(EventLoop& loop, int index) = 0;
  // Lets the loops run until `done`, and returns false if `limit` passes first.
  virtual bool RunUntil(absl::FunctionRef<bool()> done, Duration limit) = 0;
  // Lets go of a loop that has closed.
  virtual void Join(EventLoop& loop) = 0;
  // A thread that runs no loop is about to send to one of these. A simulation
  // lets them run here, as threads might have.
  virtual void BeforeOutsideSend() {}
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_LOOP_DRIVER_H_
