// What a watchdog has found about one loop.

#ifndef PINWHEEL_LOOP_WATCHDOG_STALL_STATE_H_
#define PINWHEEL_LOOP_WATCHDOG_STALL_STATE_H_

#include <cstdint>
#include <string>

namespace pinwheel {

struct StallState {
  // The number of stalls so far, including one that is in progress.
  uint64_t stalls = 0;
  // Describes the stall in progress. Empty if there is none.
  std::string report;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_WATCHDOG_STALL_STATE_H_
