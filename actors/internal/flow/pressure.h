// Backpressure on one loop. A plain send is never held up, so overload is
// passed upstream until it reaches something that can wait: a socket, Push or
// TrySend.
//
// An actor that is over its limit after an iteration's local tasks begins an
// episode (episodes.h), which lasts until half of the limit is free. So does a
// loop whose inbox grows deep, until it has caught up. While any episode lasts,
// every send asks AllowSend, which marks the sender.

#ifndef PINWHEEL_ACTORS_INTERNAL_FLOW_PRESSURE_H_
#define PINWHEEL_ACTORS_INTERNAL_FLOW_PRESSURE_H_

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "actors/internal/flow/hard_limit.h"
#include "pinwheel/actors/internal/ask/reply_address.h"
#include "pinwheel/actors/internal/core/flow_control.h"
#include "pinwheel/actors/internal/core/local_actor.h"

namespace pinwheel::internal {

// Aligned, so that no two loops write to one cache line.
class alignas(64) Pressure final : public FlowControl {
 public:
  // As StartingAheadOf in lifecycle/supervision.h, which flow/ cannot include.
  using StartingAheadOf = ActorId (*)(const LocalActor& parent, ActorId child);

  static const GlobalFlowControl kGlobal;

  Pressure(LoopContext& context, StartingAheadOf starting_ahead_of)
      : context_(context), starting_ahead_of_(starting_ahead_of) {}

  static Pressure& Of(const LoopContext& context) {
    return static_cast<Pressure&>(context.flow());
  }

  // Answers `waiter` once the actor has capacity.
  void AwaitCapacity(const LocalActor& bottleneck, ReplyAddress waiter);
  void SetExcessWork(const LocalActor& actor, size_t items);
  void ClearMark(const LocalActor& actor);

  StartingAheadOf starting_ahead_of() const { return starting_ahead_of_; }
  // Counts this loop's pushes that did not have to wait.
  uint32_t CountPush() { return ++pushes_; }

 private:
  static void OnInboxDepth(uint32_t inbox, uint64_t depth);

  bool AllowSend(Destination to) override;
  void OnOverLimit(Envelope& mail, Reserved reserved) override;
  void OnMessageTaken(ActorId actor) override;
  void OnActorGone(ActorId actor) override;
  void AfterLocalTasks() override;

  bool NoteOverLimit(const LocalActor& actor);
  void CheckHardLimit(const LocalActor& actor, uint64_t backlog);
  void BeginEpisode(const LocalActor& bottleneck);
  static void EndEpisode(const LocalActor& bottleneck);
  void Refresh();

  LoopContext& context_;
  const StartingAheadOf starting_ahead_of_;
  // The actors that have passed their limits in this iteration.
  std::vector<ActorId> over_limit_;
  // The sender and target of the last send that was allowed. More sends between
  // them are allowed without a look, until the next Refresh.
  std::pair<ActorId, ActorId> last_route_;
  BacklogGauge gauge_;
  uint32_t pushes_ = 0;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_FLOW_PRESSURE_H_
