// How many loops a Runtime has, and its limits.
//
//   pinwheel::Runtime runtime({.loops = 4, .shutdown_timeout = 30s});

#ifndef PINWHEEL_ACTORS_RUNTIME_OPTIONS_H_
#define PINWHEEL_ACTORS_RUNTIME_OPTIONS_H_

#include <chrono>
#include <cstdint>

#include "pinwheel/actors/loop_driver.h"
#include "pinwheel/actors/options.h"
#include "pinwheel/loop/event_loop.h"

namespace pinwheel {

struct RuntimeOptions {
  // Zero stands for the number of CPUs that the process may use.
  int loops = 0;
  // Keeps each loop's thread on one of those CPUs.
  bool pin_threads = false;
  LoopOptions loop = {};
  // How the runtime treats its own children, the top-level actors.
  Supervision supervision = {};
  // For actors that set none.
  uint32_t mailbox_limit = 1024;
  // A mailbox refuses all mail until it has drained once it holds this many
  // messages, or once the process has grown by this many bytes, or by half of
  // its free memory, while the backlog was rising past its limit.
  uint32_t hard_limit = 10'000'000;
  uint64_t hard_limit_bytes = uint64_t{2} << 30;
  // How long a shutdown may take. A handler that never returns adds a second.
  Duration shutdown_timeout = std::chrono::seconds(8);
  // A loop that one iteration holds for longer is reported, with the actor and
  // the message responsible. kForever turns that off.
  Duration stall_threshold = std::chrono::milliseconds(500);
  // Null for threads. It must outlive the runtime.
  LoopDriver* driver = nullptr;
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_RUNTIME_OPTIONS_H_
