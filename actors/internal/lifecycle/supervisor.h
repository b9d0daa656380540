// The parent's side of supervision: it decides which child starts, or is
// halted, and when. It only keeps track and decides. supervision.cc derives
// from it to carry the decisions out, and supervised.h is the child's side.

#ifndef PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_SUPERVISOR_H_
#define PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_SUPERVISOR_H_

#include <cstdint>
#include <list>
#include <map>
#include <set>
#include <unordered_map>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/attachment.h"
#include "pinwheel/actors/options.h"
#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/timer.h"

namespace pinwheel::internal {

// It belongs to the parent's loop, and ends with the parent's instance.
class Supervisor : public Attachment {
 public:
  static constexpr AttachmentKind kKind = AttachmentKind::kSupervisor;

  explicit Supervisor(EventLoop& loop) : loop_(loop) {}

  void Configure(const Supervision& supervision) { supervision_ = supervision; }

  // A child has been spawned, or has stopped for good.
  void Add(ActorId id);
  void Remove(ActorId id);
  // A child has started, together with its own supervised children.
  void OnUp(ActorId id);
  // A child's instance has ended, and it waits to be started again.
  void OnDown(ActorId id, const absl::Status& reason);

  bool all_started() const { return to_start_.empty(); }
  // The child whose start holds up that of `id`, or of any child if `id` is
  // none.
  ActorId StartingAheadOf(ActorId id);

 private:
  // A child's place in the order of starting.
  using Rank = uint64_t;

  // Its timer is pending during the delay before a restart.
  struct Child final : TimerBase {
    enum State : uint8_t { kDown, kStarted, kHalting };

    Child(Supervisor& supervisor, ActorId id, Rank rank);
    void OnTimer() override;

    Supervisor& supervisor;
    const ActorId id;
    const Rank rank;
    State state = kDown;
    uint32_t quick_restarts = 0;
    TimePoint started;
  };

  virtual void StartChild(ActorId id) = 0;
  // Ends a child's instance, so that it restarts together with a sibling.
  virtual void HaltChild(ActorId id) = 0;
  // The restart budget is used up.
  virtual void Escalate(absl::Status error) = 0;
  virtual void OnAllStarted() = 0;

  Child* Find(ActorId id);
  bool ChargeRestart();
  absl::Status BudgetError(const Child& child,
                           const absl::Status& reason) const;
  Duration NextBackoff(Child& child);
  void RestartWithSiblings(const Child& child);
  void OnBackoffOver(Child& child);
  void Start(Child& child);
  void Advance();

  EventLoop& loop_;
  Supervision supervision_;
  std::map<Rank, Child> children_;
  std::unordered_map<uint64_t, Rank> ranks_;  // By ActorId::bits.
  Rank next_rank_ = 0;
  // Halts go first, from the back, and then starts, from the front. A child
  // stays in its set until it has reported.
  std::set<Rank> to_halt_;
  std::set<Rank> to_start_;
  std::list<TimePoint> restarts_;  // An empty deque would take 600 bytes.
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_SUPERVISOR_H_
