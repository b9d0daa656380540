// The settings of a simulation and of its network.

#ifndef PINWHEEL_TESTING_OPTIONS_H_
#define PINWHEEL_TESTING_OPTIONS_H_

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "pinwheel/loop/clock.h"

namespace pinwheel {

// Each chance is from 0 to 1.
struct NetworkOptions {
  // The range of a packet's delay, on loopback too. A connection keeps order.
  Duration min_delay = std::chrono::microseconds(50);
  Duration max_delay = std::chrono::milliseconds(2);
  // A read gives less than has arrived; a write takes less than would fit.
  double split_read_chance = 0.3;
  double short_write_chance = 0.3;
  // A write resets its connection; a connect is refused although one listens.
  double reset_chance = 0;
  double refuse_chance = 0;
  // Each socket's send and receive buffer, unless it sets its own.
  size_t buffer_bytes = size_t{64} << 10;
};

struct SimulationOptions {
  // How far the clock may run ahead of work that is ready, as it does when a
  // thread loses its processor. This lets a near timer beat a message. With
  // zero, work that is ready always goes first.
  Duration max_stall = std::chrono::milliseconds(10);
  // What a step costs once the loops have been busy for a thousand in a row, so
  // that an actor which never rests does not stop the clock.
  Duration step_time = std::chrono::microseconds(1);
  // A call that takes more steps than this fails the test, as a livelock.
  uint64_t max_steps = 1'000'000;
  // How many of the last events a failure shows.
  size_t history = 40;
  NetworkOptions network = {};
};

}  // namespace pinwheel

#endif  // PINWHEEL_TESTING_OPTIONS_H_
