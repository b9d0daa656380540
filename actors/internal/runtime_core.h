// What a Runtime's loops share, and how a run ends. If a handler never returns,
// this is left behind with its thread.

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
#include "pinwheel/actors/internal/host.h"
#include "pinwheel/actors/internal/signals.h"
#include "pinwheel/actors/internal/thread_driver.h"
#include "pinwheel/actors/runtime.h"
#include "pinwheel/loop/watchdog/watchdog.h"

namespace pinwheel::internal {

class RuntimeCore {
 public:
  RuntimeCore(Runtime& runtime, const RuntimeOptions& options);
  ~RuntimeCore();

  void Start();

  Runtime& runtime() const { return runtime_; }
  ActorId root() const { return root_; }
  int loop_count() const { return options_.loops; }
  // Throws std::out_of_range.
  Host& host(int position) const;

  // As Runtime's.
  void Shutdown(absl::Status reason);
  bool shutting_down() const { return shutting_down_; }
  StallState stall(int position) const;
  void ShutdownOnSignals();
  absl::Status Wait();
  // Whether Wait has left a thread running.
  bool abandoned() const { return abandoned_; }

  // If the run ends for lack of actors, the first of these is its result.
  void NoteUnwatchedFailure(const absl::Status& error);
  bool closing() const { return closing_ != 0; }

  // On the root's loop: a top-level actor has gone.
  void EndIfIdle();
  void StopLoops();
  // On each loop, before and after it destroys the actors that it still has.
  void OnClosing(Host& host);
  void OnClosed();

  std::atomic<uint32_t> next_loop = 0;  // For kAnyLoop.

 private:
  bool ShouldShutDown();
  bool AwaitLoops();
  void Expire();
  void ReportStuck(const std::string& what);
  absl::Status Result();

  Runtime& runtime_;
  const RuntimeOptions options_;
  ThreadDriver threads_;
  LoopDriver& driver_;
  std::vector<std::unique_ptr<Host>> hosts_;
  std::optional<Watchdog> watchdog_;
  ActorId root_ = 0;
  bool ends_when_idle_ = false;  // The root's loop owns this.

  std::atomic<bool> shutting_down_ = false;
  std::atomic<bool> expired_ = false;
  std::atomic<int> closing_ = 0;
  std::atomic<int> closed_ = 0;

  std::mutex wait_mutex_;  // Held throughout Wait, and guards these two.
  bool ended_ = false;
  bool abandoned_ = false;

  std::mutex mutex_;  // Guards the rest.
  std::optional<SignalCatcher> signals_;
  absl::Status error_;
  absl::Status unwatched_failure_;
  std::vector<bool> responsive_;  // By position: the loop has begun to close.
  std::vector<std::string> stuck_;
  size_t stuck_count_ = 0;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_RUNTIME_CORE_H_
