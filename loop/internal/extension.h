// Hooks through which the actor layer and the watchdog take part in a loop's
// iteration.

#ifndef PINWHEEL_LOOP_INTERNAL_EXTENSION_H_
#define PINWHEEL_LOOP_INTERNAL_EXTENSION_H_

#include "pinwheel/mailbox/page.h"

namespace pinwheel::internal {

class Extension {
 public:
  // Called when the calling thread starts and stops running the loop.
  virtual void OnEnter() = 0;
  virtual void OnLeave() = 0;
  // Called when messages from another thread have been appended to the local
  // queue. `mail` is the range of their envelopes.
  virtual void OnArrival(mailbox::Cursor mail) = 0;
  // Called once in each iteration, after the local tasks and before the tail
  // tasks.
  virtual void AfterLocalTasks() = 0;
  // Called when the loop closes, before the work that is still queued is
  // dropped.
  virtual void OnClose() = 0;

 protected:
  ~Extension() = default;
};

// Called on the loop's thread, around each poll that may block.
class SleepObserver {
 public:
  virtual void OnSleep() = 0;
  virtual void OnWake() = 0;

 protected:
  ~SleepObserver() = default;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_LOOP_INTERNAL_EXTENSION_H_
