// Starting and restarting supervised children.
//
// A child whose instance has ended stays dormant, with its ref and its mail,
// and reports that. Its parent's Supervisor decides when it starts again. The
// two may be on different loops, and talk only through control mail.

#ifndef PINWHEEL_ACTORS_INTERNAL_SUPERVISOR_H_
#define PINWHEEL_ACTORS_INTERNAL_SUPERVISOR_H_

#include <cstdint>
#include <list>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/host.h"
#include "pinwheel/actors/internal/spawn.h"
#include "pinwheel/actors/options.h"
#include "pinwheel/loop/timer.h"

namespace pinwheel::internal {

// The child's side.

struct Supervised {
  Supervised(Recipe recipe, Restart restart)
      : recipe(std::move(recipe)), restart(restart) {}

  Recipe recipe;
  Restart restart;
  uint32_t starts = 0;
  bool halted = false;  // This instance ends because a sibling did.
  bool reported_up = false;
};

// Whether another instance would follow if this one ended now.
bool WillRestart(const Resident& actor);
// An actor is up once it and its own supervised children have started.
void ReportIfUp(const Resident& actor);
void ReportDown(const Resident& actor);

// The parent's side.

class Supervisor {
 public:
  explicit Supervisor(const Resident& parent) : parent_(parent) {}

  // Throws std::invalid_argument for a value out of range.
  static void Validate(const Supervision& supervision);
  void Configure(const Supervision& supervision);

  void Add(ActorId id);
  void Remove(ActorId id);
  void OnUp(ActorId id);
  void OnDown(ActorId id, const absl::Status& reason);

  bool settled() const { return to_start_.empty(); }
  // The child whose start holds up that of `id`, or of any if that is zero.
  ActorId StartingAheadOf(ActorId id);

 private:
  // A child's place in the order of starting.
  using Rank = uint64_t;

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

  Child* Find(ActorId id);
  bool ChargeRestart();
  void Escalate(const Child& child, const absl::Status& reason);
  Duration NextBackoff(Child& child);
  void RestartWithSiblings(const Child& child);
  void OnDue(Child& child);
  void Start(Child& child);
  void Advance();

  const Resident parent_;
  Supervision supervision_;
  std::map<Rank, Child> children_;
  std::unordered_map<ActorId, Rank> ranks_;
  Rank next_rank_ = 0;
  // Halts go first, from the back, and then starts, from the front. A child
  // stays in its set until it has reported.
  std::set<Rank> to_halt_;
  std::set<Rank> to_start_;
  std::list<TimePoint> restarts_;  // An empty deque would take 600 bytes.
};

Supervisor& SupervisorOf(const Resident& parent);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_SUPERVISOR_H_
