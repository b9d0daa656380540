// What a Runtime's loops share, and how a run ends. If a handler never returns,
// its thread is abandoned, and this object is leaked so that it stays valid.

#ifndef PINWHEEL_ACTORS_INTERNAL_RUNTIME_CORE_H_
#define PINWHEEL_ACTORS_INTERNAL_RUNTIME_CORE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/lifecycle/actor_tree.h"
#include "pinwheel/actors/internal/runtime_loop.h"
#include "pinwheel/actors/internal/signals.h"
#include "pinwheel/actors/internal/thread_driver.h"
#include "pinwheel/actors/runtime_options.h"
#include "pinwheel/loop/watchdog/watchdog.h"

namespace pinwheel {

class Runtime;

namespace internal {

class RuntimeCore final : public ActorTree {
 public:
  RuntimeCore(Runtime& runtime, const RuntimeOptions& options);
  ~RuntimeCore();

  void Start();

  Runtime& runtime() const { return runtime_; }
  // Whether the calling thread is running one of these loops.
  bool OwnsCallingThread() const;

  // Runtime documents these.
  void Shutdown(absl::Status reason);
  bool shutting_down() const { return shutting_down_; }
  StallState stall(int number) const;
  void ShutdownOnSignals();
  void SubscribeDeadLetters(Recipient<DeadLetter> subscriber);
  absl::Status Wait();
  // Whether Wait has left a thread running.
  bool abandoned() const { return abandoned_; }

 private:
  void OnFatalFailure(const absl::Status& error) override { Shutdown(error); }
  // If the run ends for lack of actors, the first of these is its result.
  void OnUnwatchedFailure(const absl::Status& error) override;
  void OnTopLevelActorGone() override { EndIfIdle(); }

  void SpawnRoot();
  void CloseLoops();
  void StopLoops();
  // On the root's loop. Begins the shutdown if only daemons are left.
  void EndIfIdle();
  // On each loop, once it has stopped.
  void OnLoopClose(LoopContext& context);
  void ReportStuckActors();
  bool ShouldShutDown();
  bool AwaitLoops();
  void Expire();
  void ReportStuck(const std::string& what);
  absl::Status Result();

  Runtime& runtime_;
  const RuntimeOptions options_;
  ThreadDriver threads_;
  LoopDriver& driver_;
  std::vector<std::unique_ptr<RuntimeLoop>> loops_;
  std::optional<Watchdog> watchdog_;
  bool ends_when_idle_ = false;  // The root's loop owns this.

  std::atomic<bool> shutting_down_ = false;
  std::atomic<bool> expired_ = false;  // The shutdown has missed its deadline.
  std::atomic<int> closed_ = 0;

  std::mutex wait_mutex_;  // Held throughout Wait, and guards these two.
  bool ended_ = false;
  bool abandoned_ = false;

  std::mutex mutex_;  // Guards the rest.
  std::optional<SignalCatcher> signals_;
  absl::Status error_;
  absl::Status unwatched_failure_;
  std::vector<bool> responsive_;  // By loop: the loop has begun to close.
  std::vector<std::string> stuck_;
  size_t stuck_count_ = 0;
};

}  // namespace internal
}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_INTERNAL_RUNTIME_CORE_H_
