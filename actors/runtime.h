// A set of event loops, each on its own thread, and the root of their actors.
//
//   int main() {
//     pinwheel::Runtime runtime;
//     runtime.Supervise<Service>();
//     return runtime.Run().ok() ? 0 : 1;
//   }

#ifndef PINWHEEL_ACTORS_RUNTIME_H_
#define PINWHEEL_ACTORS_RUNTIME_H_

#include <chrono>
#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "pinwheel/actors/dead_letter.h"
#include "pinwheel/actors/internal/spawn.h"
#include "pinwheel/actors/loop_driver.h"
#include "pinwheel/actors/options.h"
#include "pinwheel/actors/ref.h"
#include "pinwheel/actors/stats.h"
#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/watchdog/stall_state.h"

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

// Any thread may call any method, unless it says otherwise.
class Runtime : internal::Spawner<Runtime> {
 public:
  // Starts the loops. Throws std::invalid_argument for an option out of range.
  explicit Runtime(RuntimeOptions options = {});
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  // Shuts down, and waits for that.
  ~Runtime();

  // Makes a top-level actor; see internal/spawn.h. If one fails to start, or
  // uses up a restart budget, the run ends with that error.
  using Spawner::Spawn;
  using Spawner::Supervise;

  // Begins to drain the top-level actors, the newest first. The first reason
  // that is an error becomes the result of the run.
  void Shutdown(absl::Status reason = absl::OkStatus());
  // Whether a shutdown has begun.
  bool shutting_down() const;

  // Blocks until the run has ended: after a shutdown, which it begins itself
  // when no top-level actors but daemons are left. If that takes too long, the
  // loops are stopped, and kDeadlineExceeded names the actors that were stuck.
  // It is an error on one of the loops.
  absl::Status Wait();
  // From now on, SIGINT or SIGTERM makes Wait begin the shutdown. A second
  // signal has its usual effect.
  void ShutdownOnSignals();
  // Both of those.
  absl::Status Run();

  // The subscriber gets a DeadLetter for each one that arises on these loops,
  // until it stops.
  void SubscribeDeadLetters(Recipient<DeadLetter> subscriber);

  int loop_count() const;
  // These three throw std::out_of_range for a loop that the runtime lacks.
  EventLoop& loop(int number) const;
  const ActorStats& stats(int number) const;
  StallState stall(int number) const;

  // The parent of the top-level actors.
  AnyRef root() const;

 private:
  friend Spawner;

  internal::RuntimeCore& core() const { return *core_; }
  internal::ActorId spawner_id() const { return root().id(); }

  std::unique_ptr<internal::RuntimeCore> core_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_RUNTIME_H_
