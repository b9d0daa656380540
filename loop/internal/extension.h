// How the actors and the watchdog take part in a loop's iteration.

#ifndef PINWHEEL_LOOP_INTERNAL_EXTENSION_H_
#define PINWHEEL_LOOP_INTERNAL_EXTENSION_H_

#include "pinwheel/mailbox/page.h"

namespace pinwheel::internal {

class Extension {
 public:
  // The calling thread begins, or ceases, to run the loop.
  virtual void OnEnter() = 0;
  virtual void OnLeave() = 0;
  // Mail from another thread has joined the local queue.
  virtual void OnArrival(mailbox::Cursor mail) = 0;
  // The local tasks of one iteration have run.
  virtual void OnSliceEnd() = 0;
  // The loop has stopped for good. What is still queued is dropped next.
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
