// Reports a loop that spends too long in one iteration. It does so during the
// stall, so even a handler that never returns is reported. A Runtime has one.
//
//   EventLoop loop;
//   Watchdog watchdog({&loop}, 100ms);
//   loop.Run();
//
// It checks the loops from a thread of its own, in real time. While every loop
// is asleep, that thread sleeps too, with no timeout.

#ifndef PINWHEEL_LOOP_WATCHDOG_WATCHDOG_H_
#define PINWHEEL_LOOP_WATCHDOG_WATCHDOG_H_

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/watchdog/stall_state.h"

namespace pinwheel {

class Watchdog {
 public:
  // Gives the name of the actor with an id. It runs on the watchdog's thread.
  using Namer = absl::AnyInvocable<std::string(uint64_t actor)>;

  // Create it before the loops run. Destroy it after they have stopped, and
  // before they are destroyed. A `threshold` under 1 ms counts as 1 ms.
  Watchdog(const std::vector<EventLoop*>& loops, Duration threshold,
           Namer namer = nullptr);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  // Stops the watchdog's thread and joins it.
  void Stop();

  // Any thread. `loop` is a position in the constructor's list.
  StallState state(size_t loop) const;

 private:
  class LoopMonitor;

  void Run();
  // Returns false once Stop has been called.
  bool WaitForNextCheck(bool all_asleep);
  void Wake();

  const Duration threshold_;
  Namer namer_;
  std::vector<std::unique_ptr<LoopMonitor>> monitors_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool woken_ = false;
  bool ending_ = false;
  std::vector<StallState> states_;

  std::thread thread_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_WATCHDOG_WATCHDOG_H_
