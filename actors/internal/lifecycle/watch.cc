#include "pinwheel/actors/internal/lifecycle/watch.h"

#include <utility>

#include "actors/internal/lifecycle/watchers.h"
#include "pinwheel/actors/internal/core/control.h"
#include "pinwheel/actors/internal/core/dead_letters.h"
#include "pinwheel/actors/internal/lifecycle/loop_lifecycle.h"

namespace pinwheel::internal {
namespace {

// A task for the target's loop. If that loop has closed, the task is destroyed
// without running, and its destructor answers the watcher.
class WatchRequest {
 public:
  WatchRequest(ActorId target, ReplyAddress watcher)
      : target_(target), watcher_(watcher) {}
  WatchRequest(WatchRequest&& other) noexcept
      : target_(other.target_), watcher_(std::exchange(other.watcher_, {})) {}
  ~WatchRequest() {
    if (watcher_)
      SendStatus(watcher_, ErrorFor(target_, DeadLetterReason::kStopped));
  }

  void operator()() {
    LoopContext* context = LoopContext::Current();
    if (context == nullptr || !target_) return;
    const ReplyAddress watcher = std::exchange(watcher_, {});
    const LocalActor actor(*context, target_);
    if (actor.alive()) return actor.cell.FindOrAttach<Watchers>().Add(watcher);
    SendStatus(watcher,
               LoopLifecycle::Of(*context).failure_log().ExitReasonOf(target_));
  }

 private:
  ActorId target_;
  ReplyAddress watcher_;
};

}  // namespace

void AddWatcher(ActorId target, ReplyAddress watcher) {
  RunOnLoopOf(target, WatchRequest(target, watcher));
}

void RemoveWatcher(ActorId target, ReplyAddress watcher) {
  RunWithActor(target, [watcher](const LocalActor& actor) {
    if (Watchers* watchers = actor.cell.Find<Watchers>())
      watchers->Remove(watcher);
  });
}

}  // namespace pinwheel::internal
