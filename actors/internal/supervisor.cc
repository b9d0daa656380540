#include "pinwheel/actors/internal/supervisor.h"

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "pinwheel/actors/internal/lifecycle.h"
#include "pinwheel/loop/backoff.h"

namespace pinwheel::internal {
namespace {

constexpr mailbox::EnvelopeType kSupervising = Cause("supervision");

template <typename F>
void TellSupervisor(const Resident& child, F tell) {
  Visit(child.slot.parent, [tell](const Resident& parent) {
    if (parent.slot.phase != Phase::kStopping) tell(SupervisorOf(parent));
  });
}

void SendStart(ActorId id) {
  Visit(id, [](const Resident& actor) {
    if (actor.slot.phase != Phase::kDormant) return;
    Cell& cell = actor.cell();
    Supervised& supervised = *cell.supervised;
    if (supervised.starts++ > 0) actor.host.stats.restarts.Add(1);
    supervised.halted = supervised.reported_up = false;
    cell.reason = absl::OkStatus();
    cell.children.together = false;
    Build(actor, [&] { return supervised.recipe(); });
  });
}

// A child that is dormant already has a report on its way.
void SendHalt(ActorId id) {
  Visit(id, [](const Resident& actor) {
    if (actor.slot.phase == Phase::kDormant) return;
    actor.cell().supervised->halted = true;
    BeginStop(actor);
  });
}

}  // namespace

bool WillRestart(const Resident& actor) {
  const Cell* cell = actor.slot.cell;
  if (cell == nullptr || !cell->supervised || actor.slot.doomed) return false;
  const Restart restart = cell->supervised->restart;
  return restart == Restart::kPermanent ||
         (restart == Restart::kTransient &&
          (cell->supervised->halted || !cell->reason.ok()));
}

void ReportIfUp(const Resident& actor) {
  Cell& cell = actor.cell();
  if (!cell.supervised || actor.slot.phase != Phase::kRunning) return;
  if (cell.supervisor && !cell.supervisor->settled()) return;
  if (std::exchange(cell.supervised->reported_up, true)) return;
  TellSupervisor(
      actor, [id = actor.id](Supervisor& supervisor) { supervisor.OnUp(id); });
}

void ReportDown(const Resident& actor) {
  TellSupervisor(
      actor, [id = actor.id, reason = actor.cell().reason](
                 Supervisor& supervisor) { supervisor.OnDown(id, reason); });
}

Supervisor& SupervisorOf(const Resident& parent) {
  std::unique_ptr<Supervisor>& supervisor = parent.cell().supervisor;
  if (!supervisor) supervisor = std::make_unique<Supervisor>(parent);
  return *supervisor;
}

Supervisor::Child::Child(Supervisor& supervisor, ActorId id, Rank rank)
    : TimerBase(supervisor.parent_.host.loop),
      supervisor(supervisor),
      id(id),
      rank(rank) {}

void Supervisor::Child::OnTimer() { supervisor.OnDue(*this); }

void Supervisor::Validate(const Supervision& supervision) {
  if (supervision.max_restarts < 0 ||
      std::min({supervision.period, supervision.min_backoff,
                supervision.max_backoff}) < Duration::zero()) {
    throw std::invalid_argument("a value of Supervision is negative");
  }
}

void Supervisor::Configure(const Supervision& supervision) {
  Validate(supervision);
  supervision_ = supervision;
  parent_.cell().children.together = supervision.stop_together;
}

Supervisor::Child* Supervisor::Find(ActorId id) {
  const auto found = ranks_.find(id);
  return found == ranks_.end() ? nullptr : &children_.at(found->second);
}

ActorId Supervisor::StartingAheadOf(ActorId id) {
  const Child* child = Find(id);
  if (settled() || (child != nullptr && !to_start_.contains(child->rank))) {
    return 0;
  }
  const Child& first = children_.at(*to_start_.begin());
  return first.state == Child::kStarted && &first != child ? first.id : 0;
}

void Supervisor::Add(ActorId id) {
  const Rank rank = ranks_[id] = next_rank_++;
  children_.try_emplace(rank, *this, id, rank);
  to_start_.insert(rank);
  Advance();
}

void Supervisor::Remove(ActorId id) {
  const auto entry = ranks_.extract(id);
  if (!entry) return;
  to_halt_.erase(entry.mapped());
  to_start_.erase(entry.mapped());
  children_.erase(entry.mapped());
  Advance();
}

void Supervisor::OnUp(ActorId id) {
  const Child* child = Find(id);
  if (child == nullptr || to_halt_.contains(child->rank)) return;
  to_start_.erase(child->rank);
  Advance();
}

void Supervisor::OnDown(ActorId id, const absl::Status& reason) {
  Child* child = Find(id);
  if (child == nullptr) return;
  child->state = Child::kDown;
  if (to_halt_.erase(child->rank) != 0) return Advance();
  if (!ChargeRestart()) return Escalate(*child, reason);

  const Duration backoff = NextBackoff(*child);
  if (backoff > Duration::zero()) child->Start(backoff);
  if (supervision_.strategy != Strategy::kOneForOne) {
    RestartWithSiblings(*child);
  } else if (!child->pending()) {
    OnDue(*child);
  }
}

bool Supervisor::ChargeRestart() {
  const TimePoint now = parent_.host.loop.Now();
  while (!restarts_.empty() && now - restarts_.front() > supervision_.period) {
    restarts_.pop_front();
  }
  restarts_.push_back(now);
  return std::ssize(restarts_) <= supervision_.max_restarts;
}

void Supervisor::Escalate(const Child& child, const absl::Status& reason) {
  const ActingAs scope(parent_, kSupervising);
  Fail(parent_,
       {reason.ok() ? absl::StatusCode::kAborted : reason.code(),
        absl::StrCat("more than ", supervision_.max_restarts,
                     " restarts within ", ToString(supervision_.period),
                     ", the last for ", Describe(child.id), ": ",
                     reason.ok() ? "it stopped itself" : reason.message())},
       /*fatal=*/true);
}

Duration Supervisor::NextBackoff(Child& child) {
  EventLoop& loop = parent_.host.loop;
  if (loop.Now() - child.started > supervision_.period) {
    child.quick_restarts = 0;
  }
  const uint32_t earlier = child.quick_restarts++;
  if (earlier == 0) return Duration::zero();
  const Backoff backoff = {supervision_.min_backoff, supervision_.max_backoff};
  if (std::min(backoff.first, backoff.longest) == Duration::zero()) return {};
  return backoff.Delay(static_cast<int>(std::min(earlier - 1, 64U)), loop);
}

void Supervisor::RestartWithSiblings(const Child& child) {
  const Rank first =
      supervision_.strategy == Strategy::kOneForAll ? 0 : child.rank;
  for (auto it = children_.lower_bound(first); it != children_.end(); ++it) {
    to_start_.insert(it->first);
    if (it->second.state != Child::kDown) to_halt_.insert(it->first);
  }
  Advance();
}

// A lone restart waits for no sibling.
void Supervisor::OnDue(Child& child) {
  to_start_.contains(child.rank) ? Advance() : Start(child);
}

void Supervisor::Start(Child& child) {
  if (parent_.slot.phase == Phase::kStopping) return;
  child.state = Child::kStarted;
  child.started = parent_.host.loop.Now();
  SendStart(child.id);
}

void Supervisor::Advance() {
  if (!to_halt_.empty()) {
    Child& last = children_.at(*to_halt_.rbegin());
    if (std::exchange(last.state, Child::kHalting) != Child::kHalting) {
      SendHalt(last.id);
    }
  } else if (!to_start_.empty()) {
    Child& first = children_.at(*to_start_.begin());
    if (first.state == Child::kDown && !first.pending()) Start(first);
  } else {
    ReportIfUp(parent_);
  }
}

}  // namespace pinwheel::internal
