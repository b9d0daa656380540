#include "pinwheel/actors/internal/room.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <memory>
#include <vector>

#include "pinwheel/actors/internal/dead_letters.h"
#include "pinwheel/actors/internal/delivery.h"
#include "pinwheel/actors/internal/host.h"
#include "pinwheel/actors/internal/pressure.h"
#include "pinwheel/actors/internal/supervisor.h"

namespace pinwheel::internal {
namespace {

constexpr Duration kFirstProbeInterval = std::chrono::milliseconds(10);
constexpr Duration kLastProbeInterval = std::chrono::seconds(1);
constexpr uint32_t kMaxProbeHops = 4096;
constexpr uint32_t kMaxProbeBranches = 256;
// A sender that always finds room still lets its loop do other work.
constexpr uint32_t kPushesBetweenYields = 1024;

bool IsLocal(ActorId id) {
  const Site* site = Site::Current();
  return site != nullptr && site->Owns(id);
}

// On its own loop a message is counted as it is sent, so it needs no flag.
ActorId ReservedAddress(ActorId to) { return IsLocal(to) ? to : to | kIdFlag; }

// Returns zero once it has taken room, and otherwise what to wait for.
ActorId TakeRoom(ActorId to) {
  if (const ActorId root = RootBehind(to)) return root;
  if (AnyPressure() && IsOverrun(to)) return to;
  const Station& station = Station::Of(to);
  const Slot& slot = station.slot(to);
  std::atomic<uint32_t>& in_flight = station.extras(to).in_flight;
  const bool local = IsLocal(to);
  const uint32_t own = local ? 0 : 1;
  uint64_t coming = local ? in_flight.load() : in_flight++;
  // Mail that arrives between the two reads is counted twice, so a refusal
  // stands only if none did.
  while (coming + slot.backlog.get() >= slot.limit.get()) {
    const uint64_t earlier = std::exchange(coming, in_flight.load() - own);
    if (coming < earlier) continue;
    if (!local) --in_flight;
    return to;
  }
  return 0;
}

// Follows the chain of suspended handlers that begins at a congested actor. If
// that leads to the waiter, no room will ever come, so it is let through.
struct Probe {
  void operator()(const Resident& actor) {
    const bool is_cycle = actor.id == waiter && (hops > 0 || blocked);
    if (is_cycle || (repeated && HoldsOnlyStash(actor))) {
      return SendStatus(reply_to, absl::OkStatus());
    }
    // The chain may end in a cycle of others, which Brent's method finds.
    if (actor.id == landmark || ++hops > kMaxProbeHops) return;
    if (std::has_single_bit(hops)) landmark = actor.id;
    if (actor.slot.busy) {
      const ActorId next = actor.cell().turn->current_wait().whom;
      next != 0 ? Visit(next, *this) : FollowTasks(actor.cell());
    } else if (actor.slot.phase == Phase::kDormant) {
      Visit(actor.slot.parent,
            [probe = *this, child = actor.id](const Resident& parent) {
              probe.FollowStart(parent, child);
            });
    }
  }

  // A handler that waits for no actor may be waiting for its own tasks. That is
  // a guess, so only a repeated probe makes it, and senders merely trickle.
  void FollowTasks(const Cell& cell) {
    if (!repeated) return;
    std::vector<ActorId> awaited;
    for (const FiberState* fiber = cell.fibers.front();
         fiber != nullptr && awaited.size() < branches;
         fiber = cell.fibers.After(*fiber)) {
      const ActorId whom = fiber->current_wait().whom;
      if (whom != 0 && std::ranges::count(awaited, whom) == 0) {
        awaited.push_back(whom);
      }
    }
    if (!awaited.empty()) branches /= awaited.size();
    for (const ActorId whom : awaited) Visit(whom, *this);
  }

  // A dormant actor waits for an elder sibling to start, and that in turn for
  // its own children.
  void FollowStart(const Resident& parent, ActorId child) const {
    const std::unique_ptr<Supervisor>& supervisor = parent.cell().supervisor;
    const ActorId elder = supervisor ? supervisor->StartingAheadOf(child) : 0;
    if (elder == 0) return;
    Visit(elder, [probe = *this](const Resident& actor) mutable {
      actor.slot.phase == Phase::kRunning ? probe.FollowStart(actor, 0)
                                          : probe(actor);
    });
  }

  // The message that such an actor needs may be the one that is waiting.
  static bool HoldsOnlyStash(const Resident& actor) {
    return !actor.slot.busy && actor.slot.backlog.get() != 0 &&
           !HasUnstashedMail(actor);
  }

  ActorId waiter;
  ReplyTo reply_to;
  bool blocked;
  bool repeated;
  uint32_t hops = 0;
  ActorId landmark = 0;
  uint32_t branches = kMaxProbeBranches;  // Its share of them.
};

}  // namespace

ActorId ReserveRoom(ActorId to) {
  return IsAlive(to) && TakeRoom(to) == 0 ? ReservedAddress(to) : 0;
}

absl::Status WhyNoRoom(ActorId to) {
  if (!IsAlive(to)) return Gone(to);
  const ActorId root = RootBehind(to);
  return Explain(SlotOf(root) == 0 ? to : root, Fate::kFull);
}

// A root that has gone, or stands for a loop, answers by dropping the duty.
void RoomWait::WaitFor(ActorId root, ActorId waiter, bool blocked) {
  root_ = root;
  waiter_ = waiter;
  blocked_ = blocked;
  Visit(root, [duty = ReplyDuty(Open())](const Resident& actor) mutable {
    AwaitRoom(actor, duty.Release());
  });
  if (SlotOf(root) == 0) return;
  Visit(root, Probe{waiter, address(), blocked, /*repeated=*/false});
  StartCoarse(probe_interval_ = kFirstProbeInterval);
}

void RoomWait::OnReply(Envelope& /*reply*/) {
  Cancel();
  OnRoom();
}

// A cycle can also close after the wait has begun.
void RoomWait::OnTimer() {
  Visit(root_, Probe{waiter_, address(), blocked_, /*repeated=*/true});
  probe_interval_ = std::min(2 * probe_interval_, kLastProbeInterval);
  StartCoarse(probe_interval_);
}

bool PushBase::await_ready() {
  if (!IsAlive(to_)) return true;
  obstacle_ = TakeRoom(to_);
  if (obstacle_ != 0) return false;
  Host* host = Host::Current();
  if (host == nullptr || ++host->pushes % kPushesBetweenYields != 0) {
    reserved_ = ReservedAddress(to_);
    return true;
  }
  // A wait may be cancelled, so it must hold nothing.
  if (!IsLocal(to_)) ReleaseReservation(to_);
  return false;
}

void PushBase::await_suspend(std::coroutine_handle<> handle) {
  waiter_.Suspend(handle, "room in a mailbox", obstacle_);
  if (obstacle_ == 0) return waiter_.ResumeLater();
  const FiberState* fiber = LoopInternals(EventLoop::Here()).activity().fiber;
  WaitFor(obstacle_, fiber != nullptr ? fiber->owner : 0,
          fiber != nullptr && fiber->exclusive);
}

ActorId PushBase::ForceRoom() const {
  if (!IsAlive(to_) || IsOverrun(to_)) return 0;
  if (!IsLocal(to_)) ++Station::Of(to_).extras(to_).in_flight;
  return to_ | kIdFlag;
}

}  // namespace pinwheel::internal
