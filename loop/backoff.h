// Exponential backoff with jitter, for retrying an operation that keeps
// failing.
//
//   const Backoff backoff = {.first = 10ms, .longest = 1s};
//   for (int failures = 0; !(co_await TryOnce()).ok(); ++failures) {
//     co_await Sleep(backoff.Delay(failures, EventLoop::Here()));
//   }

#ifndef PINWHEEL_LOOP_BACKOFF_H_
#define PINWHEEL_LOOP_BACKOFF_H_

#include <chrono>

#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/event_loop.h"

namespace pinwheel {

// The delay doubles from `first` up to `longest`. Each delay is shortened by a
// random amount of up to half, so that clients that failed together do not
// retry together.
struct Backoff {
  // `failures` counts the consecutive failures before the latest one, so it is
  // zero for the first retry. The jitter comes from `loop`, so that a
  // simulation can repeat it. Call this on that loop's thread.
  Duration Delay(int failures, EventLoop& loop) const;

  Duration first = std::chrono::milliseconds(100);
  Duration longest = std::chrono::seconds(10);
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_BACKOFF_H_
