#include "pinwheel/actors/inspect.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "pinwheel/actors/internal/host.h"
#include "pinwheel/actors/internal/supervisor.h"

namespace pinwheel {
namespace {

using internal::Cell;
using internal::FiberState;
using internal::Host;
using internal::Phase;
using internal::Resident;

std::string_view StateOf(const internal::Slot& slot) {
  if (slot.phase == Phase::kDormant) return "dormant";
  if (slot.phase == Phase::kStarting) return "starting";
  if (slot.phase == Phase::kStopping) return "stopping";
  return slot.draining ? "draining" : "running";
}

std::vector<WaitInfo> WaitsOf(const Cell& cell, TimePoint now) {
  std::vector<WaitInfo> waits;
  const auto add = [&](const FiberState& fiber) {
    waits.push_back({.cause = fiber.cause->name,
                     .what = fiber.current_wait().what,
                     .whom = AnyRef(fiber.current_wait().whom),
                     .elapsed = now - fiber.current_wait().since,
                     .blocks_mail = fiber.exclusive});
  };
  if (cell.turn != nullptr) add(*cell.turn);
  for (const FiberState* fiber = cell.fibers.front();
       fiber != nullptr && waits.size() < ActorInfo::kMaxWaits;
       fiber = cell.fibers.After(*fiber)) {
    if (fiber != cell.turn) add(*fiber);
  }
  return waits;
}

ActorInfo InfoOf(const Resident& actor) {
  const internal::Slot& slot = actor.slot;
  ActorInfo info = {.ref = AnyRef(actor.id),
                    .parent = AnyRef(slot.parent),
                    .name = actor.host.station.NameOf(actor.id),
                    .type = slot.type.get()->name,
                    .state = StateOf(slot),
                    .backlog = slot.backlog.get()};
  if (const Cell* cell = slot.cell) {
    if (cell->supervised) {
      info.restarts = std::max(cell->supervised->starts, 1U) - 1;
    }
    info.children = cell->children.count();
    info.waits = WaitsOf(*cell, actor.host.loop.Now());
  }
  return info;
}

}  // namespace

ActorPage ListActors(uint32_t from, uint32_t count) {
  ActorPage page = {};
  Host* host = Host::Current();
  if (host == nullptr) return page;
  const uint32_t end = host->station.end();
  uint32_t index = std::max(from, 1U);
  for (; index < end && count > 0; ++index, --count) {
    const Resident actor(*host, host->station.IdAt(index));
    if (actor.slot.phase != Phase::kUnborn) {
      page.actors.push_back(InfoOf(actor));
    }
  }
  if (index < end) page.next = index;
  return page;
}

std::vector<FailureInfo> RecentFailures() {
  const Host* host = Host::Current();
  if (host == nullptr) return {};
  return {host->failures.begin(), host->failures.end()};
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
  const internal::Activity& activity = LoopInternals(loop).activity();
  const internal::ActorId owner = activity.owner.get();
  const mailbox::EnvelopeType* cause = activity.cause.get();
  if (owner == 0 || cause == nullptr) return "a task";
  return internal::Describe(owner) + ", in " + std::string(cause->name);
}

}  // namespace pinwheel
