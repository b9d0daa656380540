// What a watchdog has found about one loop.

#ifndef PINWHEEL_LOOP_WATCHDOG_STALL_STATE_H_
#define PINWHEEL_LOOP_WATCHDOG_STALL_STATE_H_

#include <cstdint>
#include <string>

namespace pinwheel {

struct StallState {
  uint64_t stalls = 0;  // So far, counting one that still lasts.
  std::string report;   // Of the stall that still lasts; otherwise empty.
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_WATCHDOG_STALL_STATE_H_
