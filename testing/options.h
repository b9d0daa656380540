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
  // The range of a packet's delay, which applies on loopback too. The packets
  // of one connection are never reordered.
  Duration min_delay = std::chrono::microseconds(50);
  Duration max_delay = std::chrono::milliseconds(2);
  // The chance that a read returns less than has arrived, and that a write
  // accepts less than would fit.
  double split_read_chance = 0.3;
  double short_write_chance = 0.3;
  // The chance that a write resets its connection, and that a connection is
  // refused although a socket is listening.
  double reset_chance = 0;
  double refuse_chance = 0;
  // Each socket's send and receive buffer, unless it sets its own.
  size_t buffer_bytes = size_t{64} << 10;
};

struct SimulationOptions {
  // How far the clock may advance while work is ready to run, as happens when a
  // real thread is descheduled. This lets a timer that is nearly due fire
  // before a waiting message is handled. With zero, ready work always runs
  // first.
  Duration max_stall = std::chrono::milliseconds(10);
  // The virtual time that a step takes while the loops are continuously busy.
  // It is added after every thousand consecutive steps, so that an actor which
  // is never idle does not stop the clock.
  Duration step_time = std::chrono::microseconds(1);
  // A call that takes more steps than this fails the test, as a livelock.
  uint64_t max_steps = 1'000'000;
  // How many of the last events a failure shows.
  size_t history = 40;
  NetworkOptions network = {};
};

}  // namespace pinwheel

#endif  // PINWHEEL_TESTING_OPTIONS_H_
