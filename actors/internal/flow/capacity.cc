#include "pinwheel/actors/internal/flow/capacity.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>

#include "actors/internal/flow/cycle_check.h"
#include "actors/internal/flow/episodes.h"
#include "actors/internal/flow/pressure.h"
#include "pinwheel/actors/internal/ask/reply.h"
#include "pinwheel/actors/internal/core/control.h"
#include "pinwheel/actors/internal/core/dead_letters.h"

namespace pinwheel::internal {
namespace {

constexpr Duration kFirstCheckInterval = std::chrono::milliseconds(10);
constexpr Duration kLastCheckInterval = std::chrono::seconds(1);
// A sender that always finds a place still lets its loop do other work.
constexpr uint32_t kPushesBetweenYields = 1024;

bool IsLocal(ActorId id) {
  const LoopContext* context = LoopContext::Current();
  return context != nullptr && context->Owns(id);
}

// On its own loop a message is counted as it is sent, so it needs no flag.
Destination PlaceFor(ActorId to) { return {to, Reserved{!IsLocal(to)}}; }

// Returns none once it has taken a place, and otherwise what to wait for.
ActorId TakePlace(ActorId to) {
  if (const ActorId bottleneck = BottleneckOfTarget(to)) return bottleneck;
  if (AnyEpisode() && IsOverrun(to)) return to;
  const ActorTable& table = ActorTable::Of(to);
  const ActorCell& cell = table.cell(to);
  std::atomic<uint32_t>& reservations = table.flow_state(to).reservations;
  const bool local = IsLocal(to);
  const uint32_t own = local ? 0 : 1;
  uint64_t coming = local ? reservations.load() : reservations++;
  // Mail that arrives between the two reads is counted twice, so a refusal
  // stands only if none did.
  while (coming + cell.backlog() >= cell.limit()) {
    const uint64_t earlier = std::exchange(coming, reservations.load() - own);
    if (coming < earlier) continue;
    if (!local) --reservations;
    return to;
  }
  return {};
}

}  // namespace

Destination Reserve(ActorId to) {
  if (!IsAlive(to) || TakePlace(to)) return {};
  return PlaceFor(to);
}

absl::Status WhyNoCapacity(ActorId to) {
  if (!IsAlive(to)) return ErrorFor(to, DeadLetterReason::kStopped);
  const ActorId bottleneck = BottleneckOfTarget(to);
  return ErrorFor(bottleneck.slot() == 0 ? to : bottleneck,
                  DeadLetterReason::kFull);
}

// If the bottleneck has gone, or stands for a loop, the task does not run, and
// the broken promise is the answer.
void CapacityWait::WaitFor(ActorId bottleneck, ActorId waiter,
                           bool waiter_is_busy) {
  bottleneck_ = bottleneck;
  waiter_ = waiter;
  waiter_is_busy_ = waiter_is_busy;
  RunWithActor(bottleneck, [promise = ReplyPromise(Open())](
                               const LocalActor& actor) mutable {
    Pressure::Of(actor.context).AwaitCapacity(actor, promise.Release());
  });
  if (bottleneck.slot() == 0) return;
  StartCycleCheck(bottleneck,
                  {waiter, address(), waiter_is_busy, /*repeated=*/false});
  StartCoarse(check_interval_ = kFirstCheckInterval);
}

void CapacityWait::OnReplyEnvelope(Envelope& /*reply*/) {
  Cancel();
  OnCapacity();
}

// A cycle can also close after the wait has begun.
void CapacityWait::OnTimer() {
  StartCycleCheck(bottleneck_,
                  {waiter_, address(), waiter_is_busy_, /*repeated=*/true});
  check_interval_ = std::min(2 * check_interval_, kLastCheckInterval);
  StartCoarse(check_interval_);
}

bool PushBase::await_ready() {
  if (!IsAlive(to_)) return true;
  obstacle_ = TakePlace(to_);
  if (obstacle_) return false;
  const LoopContext* context = LoopContext::Current();
  if (context == nullptr ||
      Pressure::Of(*context).CountPush() % kPushesBetweenYields != 0) {
    reserved_ = PlaceFor(to_);
    return true;
  }
  // A wait may be cancelled, so it must hold no reservation.
  if (!IsLocal(to_)) ReleaseReservation(to_);
  return false;
}

void PushBase::await_suspend(std::coroutine_handle<> handle) {
  waiter_.Suspend(handle, "room in a mailbox", obstacle_.bits());
  if (!obstacle_) return waiter_.ResumeLater();
  const FiberState* fiber = LoopInternals(EventLoop::Here()).activity().fiber;
  WaitFor(obstacle_,
          fiber != nullptr ? ActorId::FromBits(fiber->owner) : ActorId(),
          fiber != nullptr && fiber->holds_turn);
}

Destination PushBase::ReserveAfterWait() const {
  if (!IsAlive(to_) || IsOverrun(to_)) return {};
  if (!IsLocal(to_)) ++ActorTable::Of(to_).flow_state(to_).reservations;
  return Destination(to_, Reserved::kYes);
}

}  // namespace pinwheel::internal
