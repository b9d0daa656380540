// Durations, and points on the monotonic clock.
//
//   using namespace std::chrono_literals;
//   TimePoint deadline = Later(loop.Now(), 250ms);

#ifndef PINWHEEL_LOOP_CLOCK_H_
#define PINWHEEL_LOOP_CLOCK_H_

#include <chrono>
#include <string>

namespace pinwheel {

using Duration = std::chrono::nanoseconds;
using TimePoint = std::chrono::time_point<std::chrono::steady_clock, Duration>;

inline constexpr Duration kForever = Duration::max();

// `time + delay`, saturating at TimePoint::max().
constexpr TimePoint Later(TimePoint time, Duration delay) {
  return delay > TimePoint::max() - time ? TimePoint::max() : time + delay;
}

// "250ms", "1.5s".
std::string ToString(Duration duration);

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_CLOCK_H_
