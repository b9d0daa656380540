// A set of event loops, each on its own thread, and the root of their actors.
//
//   int main() {
//     pinwheel::Runtime runtime;
//     runtime.Supervise<Service>();
//     return runtime.Run().ok() ? 0 : 1;
//   }

#ifndef PINWHEEL_ACTORS_RUNTIME_H_
#define PINWHEEL_ACTORS_RUNTIME_H_

#include <memory>

#include "absl/status/status.h"
#include "pinwheel/actors/dead_letter.h"
#include "pinwheel/actors/options.h"
#include "pinwheel/actors/ref.h"
#include "pinwheel/actors/runtime_options.h"
#include "pinwheel/actors/spawner.h"
#include "pinwheel/actors/stats.h"
#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/watchdog/stall_state.h"

namespace pinwheel {

namespace internal {
class RuntimeCore;
}  // namespace internal

// Any thread may call any method, unless it says otherwise.
class Runtime : internal::Spawner<Runtime> {
 public:
  // Starts the loops. Throws std::invalid_argument for an option out of range.
  explicit Runtime(RuntimeOptions options = {});
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  // Shuts down, and waits for that.
  ~Runtime();

  // These make a top-level actor, as spawner.h describes. If one fails to
  // start, or uses up a restart budget, the run ends with that error.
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

  internal::Parent as_parent() const;

  std::unique_ptr<internal::RuntimeCore> core_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_RUNTIME_H_
