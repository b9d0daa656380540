#include "pinwheel/testing/internal/paced_loop.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/actors/inspect.h"
#include "pinwheel/testing/internal/platform.h"

namespace pinwheel::internal::sim {
namespace {

constexpr std::string_view kProbeType = "pinwheel::internal::sim::ProbeActor<";

}  // namespace

PacedLoop::PacedLoop(Scheduler& scheduler, EventLoop& loop, std::string name)
    : scheduler_(scheduler),
      loop_(loop),
      internals_(loop),
      name_(std::move(name)),
      longest_phase_(scheduler.rng().OneOf<uint32_t>({1, 2, 4, 32})) {
  internals_.outbox().Publish();
  internals_.outbox().set_interceptor(this);
  internals_.SetPacer(this);
  scheduler_.Add(*this);
}

PacedLoop::~PacedLoop() {
  Close();
  scheduler_.Remove(*this);
  internals_.SetPacer(nullptr);
  internals_.outbox().set_interceptor(nullptr);
}

void PacedLoop::PauseUntil(TimePoint time) {
  paused_until_ = std::max(paused_until_, time);
}

SimulatedThread::WorkState PacedLoop::GetWorkState() {
  if (closed()) return {};
  const TimePoint now = scheduler_.now();
  if (now < paused_until_) return {.next_deadline = paused_until_};
  const TimePoint next = internals_.NextWork();
  if (next <= now) {
    return {.ready = true, .next_deadline = internals_.NextDeadline()};
  }
  auto& selector = static_cast<SimulatedSelector&>(internals_.selector());
  return {.ready = !held_.empty() || selector.HasEvents(),
          .next_deadline = next};
}

void PacedLoop::Step() {
  if (held_.empty()) {
    internals_.Step();
    return;
  }
  // Publishing drops a message whose destination has closed. Its destructor
  // must run with the sending loop current, as it would in a real process.
  const LoopInternals::RunScope scope(loop_);
  PublishOldest();
}

uint32_t PacedLoop::PhaseLimit() {
  return 1 + scheduler_.rng().Below(longest_phase_);
}

// Adds users' messages to the history. Tasks and the runtime's own messages are
// left out, and `counted` is what tells them apart.
void PacedLoop::OnTask(const mailbox::Envelope& envelope) {
  if (!envelope.type->counted) return;  // Only users' messages are.
  scheduler_.Record(absl::StrCat(name_, ": ", std::string(envelope.type->name),
                                 " -> ", DescribeActor(envelope.target)));
}

void* PacedLoop::Allocate(uint32_t inbox, size_t bytes) {
  destinations_.push_back(inbox);
  return held_.Allocate(bytes);
}

void PacedLoop::Publish() {
  while (!held_.empty()) PublishOldest();
}

void PacedLoop::PublishOldest() {
  mailbox::Envelope& envelope = held_.Pop();
  envelope.MoveTo(
      outbox_.Allocate(destinations_.front(), envelope.type->bytes));
  destinations_.pop_front();
  outbox_.set_depth_observer(internals_.outbox().depth_observer());
  outbox_.Publish();
}

void PacedLoop::ListLeftovers(std::vector<std::string>& lines) {
  const LoopInternals::RunScope scope(loop_);
  for (const ActorInfo& actor : ListActors(0, UINT32_MAX).actors) {
    // The actor with no parent is the runtime's own.
    if (!actor.parent || actor.type.starts_with(kProbeType)) continue;
    lines.push_back(absl::StrCat(name_, ": ", ToString(actor)));
  }
  const IntrusiveList<FiberState>& fibers = internals_.fibers();
  for (FiberState* fiber = fibers.front(); fiber != nullptr;
       fiber = fibers.After(*fiber)) {
    lines.push_back(absl::StrCat(name_, ": a coroutine that awaits ",
                                 fiber->current_wait().what));
  }
  if (const size_t timers = internals_.timer_count(); timers != 0) {
    lines.push_back(
        absl::StrCat(name_, ": ", timers, timers == 1 ? " timer" : " timers"));
  }
}

}  // namespace pinwheel::internal::sim
