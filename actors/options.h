// Where an actor lives, how much mail it holds, and how it is restarted.
//
//   Spawn<Sensor>({.name = "sensor", .loop = 1, .mailbox_limit = 16,
//                  .overflow = Overflow::kDropOldest});
//   Supervise<Worker>({.loop = kAnyLoop, .restart = Restart::kTransient});

#ifndef PINWHEEL_ACTORS_OPTIONS_H_
#define PINWHEEL_ACTORS_OPTIONS_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "pinwheel/loop/clock.h"

namespace pinwheel {

inline constexpr Duration kDefaultAskTimeout = std::chrono::seconds(5);

// Values for SpawnOptions::loop, besides a loop's number.
inline constexpr int kAnyLoop = -1;      // Each loop in turn.
inline constexpr int kCallersLoop = -2;  // Any, if the caller is on none.

// What becomes of a plain send to a full mailbox. A message that is rejected or
// dropped is a dead letter, and its asker gets kResourceExhausted.
enum class Overflow : uint8_t {
  kSlowSenders,  // It is kept, and the sources upstream are paused.
  kReject,       // The same as kDropNewest, and logged.
  kDropNewest,
  kDropOldest,
};

// When a supervised child starts again.
enum class Restart : uint8_t {
  kPermanent,  // After it fails or stops itself.
  kTransient,  // After it fails.
  kTemporary,  // Never.
};

// Use it as SpawnOptions. The parameter only lets Spawn refuse a `.restart`.
template <typename RestartField>
struct BasicSpawnOptions {
  // For logs and reports. It need not be unique.
  std::string name = {};
  // By default a child shares its parent's loop, and Runtime uses kAnyLoop.
  std::optional<int> loop = {};
  // In messages. Zero stands for RuntimeOptions::mailbox_limit.
  uint32_t mailbox_limit = 0;
  Overflow overflow = Overflow::kSlowSenders;
  // Only for Supervise, where the default is Restart::kPermanent.
  RestartField restart = {};
  // Runtime::Wait does not wait for a top-level daemon.
  bool daemon = false;
};

using SpawnOptions = BasicSpawnOptions<Restart>;

// Which children restart together with one that has ended.
enum class Strategy : uint8_t {
  kOneForOne,   // None.
  kOneForAll,   // All.
  kRestForOne,  // Those that were added after it.
};

struct Supervision {
  Strategy strategy = Strategy::kOneForOne;
  // One restart more than this within `period` fails the parent.
  int max_restarts = 10;
  Duration period = std::chrono::seconds(10);
  // A child's first restart is immediate. The delay of each further one doubles
  // from `min_backoff`, less a random part of up to half, until the child has
  // run for `period`.
  Duration min_backoff = std::chrono::milliseconds(5);
  Duration max_backoff = std::chrono::seconds(5);
  // Stops or drains all children at once, instead of one by one in reverse.
  bool stop_together = false;
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_OPTIONS_H_
