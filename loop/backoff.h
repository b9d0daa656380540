// The delays between attempts at something that keeps failing.
//
//   co_await Sleep(Backoff{.first = 10ms}.Delay(failures, loop));

#ifndef PINWHEEL_LOOP_BACKOFF_H_
#define PINWHEEL_LOOP_BACKOFF_H_

#include <chrono>

#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/event_loop.h"

namespace pinwheel {

// The delay doubles from `first` up to `longest`. A random part of up to half
// is taken off, so that those who failed together do not retry together.
struct Backoff {
  // `failures` is how many attempts in a row have failed before the last.
  Duration Delay(int failures, EventLoop& loop) const;

  Duration first = std::chrono::milliseconds(100);
  Duration longest = std::chrono::seconds(10);
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_BACKOFF_H_
