#include "pinwheel/actors/inspect.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "pinwheel/actors/internal/core/local_actor.h"
#include "pinwheel/actors/internal/lifecycle/loop_lifecycle.h"
#include "pinwheel/actors/internal/lifecycle/supervision.h"

namespace pinwheel {
namespace {

using internal::ActorCell;
using internal::FiberState;
using internal::LocalActor;
using internal::LoopContext;
using internal::Phase;

static_assert(kRememberedFailures == internal::FailureLog::kCapacity);

std::string_view StateOf(const ActorCell& cell) {
  if (cell.phase() == Phase::kDormant) return "dormant";
  if (cell.phase() == Phase::kStarting) return "starting";
  if (cell.phase() == Phase::kStopping) return "stopping";
  return cell.draining() ? "draining" : "running";
}

std::vector<WaitInfo> WaitsOf(ActorCell& cell, TimePoint now) {
  std::vector<WaitInfo> waits;
  if (!cell.has_cold_state()) return waits;
  const auto add = [&](const FiberState& fiber) {
    waits.push_back({.cause = fiber.cause->name,
                     .what = fiber.current_wait().what,
                     .whom = AnyRef(AwaitedActor(fiber)),
                     .elapsed = now - fiber.current_wait().since,
                     .blocks_mail = fiber.holds_turn});
  };
  if (cell.turn_fiber() != nullptr) add(*cell.turn_fiber());
  for (const FiberState* fiber = cell.fibers().front();
       fiber != nullptr && waits.size() < ActorInfo::kMaxWaits;
       fiber = cell.fibers().After(*fiber)) {
    if (fiber != cell.turn_fiber()) add(*fiber);
  }
  return waits;
}

ActorInfo InfoOf(const LocalActor& actor) {
  ActorCell& cell = actor.cell;
  return {.ref = AnyRef(actor.id),
          .parent = AnyRef(cell.parent()),
          .name = actor.context.table().NameOf(actor.id),
          .type = cell.actor_class()->name,
          .state = StateOf(cell),
          .slot = actor.id.slot(),
          .backlog = cell.backlog(),
          .restarts = CountRestarts(cell),
          .children = CountChildren(cell),
          .waits = WaitsOf(cell, actor.loop().Now())};
}

}  // namespace

ActorPage ListActors(uint32_t from, uint32_t count) {
  ActorPage page = {};
  LoopContext* context = LoopContext::Current();
  if (context == nullptr) return page;
  const uint32_t end = context->table().end();
  uint32_t slot = std::max(from, 1U);
  for (; slot < end && count > 0; ++slot, --count) {
    const LocalActor actor(*context, context->table().IdAt(slot));
    if (actor.cell.phase() != Phase::kEmpty)
      page.actors.push_back(InfoOf(actor));
  }
  if (slot < end) page.next = slot;
  return page;
}

std::vector<FailureInfo> RecentFailures() {
  std::vector<FailureInfo> failures;
  const LoopContext* context = LoopContext::Current();
  if (context == nullptr) return failures;
  for (const auto& failure :
       internal::LoopLifecycle::Of(*context).failure_log().failures()) {
    failures.push_back({AnyRef(failure.id), failure.actor, failure.cause,
                        failure.error, failure.time});
  }
  return failures;
}

std::string ToString(const ActorInfo& actor) {
  std::string text = actor.ref.ToString();
  if (actor.waits.empty()) return text + " is " + std::string(actor.state);
  const WaitInfo& wait = actor.waits.front();
  absl::StrAppend(&text, ", in ", std::string(wait.cause), ", awaits ",
                  std::string(wait.what));
  if (wait.whom) absl::StrAppend(&text, " from ", wait.whom.ToString());
  return absl::StrCat(text, " for ", ToString(wait.elapsed));
}

std::string DescribeActivity(EventLoop& loop) {
  return internal::DescribeActivity(LoopInternals(loop).activity());
}

std::string DescribeActor(uint64_t id) {
  return internal::Describe(internal::CheckedId(id));
}

}  // namespace pinwheel
