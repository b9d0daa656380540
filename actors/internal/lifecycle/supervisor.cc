#include "actors/internal/lifecycle/supervisor.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/actors/internal/core/actor_table.h"
#include "pinwheel/loop/backoff.h"

namespace pinwheel::internal {
namespace {

// A delay has reached its limit long before it has doubled this often.
constexpr uint32_t kMaxDoublings = 64;

}  // namespace

Supervisor::Child::Child(Supervisor& supervisor, ActorId id, Rank rank)
    : TimerBase(supervisor.loop_), supervisor(supervisor), id(id), rank(rank) {}

void Supervisor::Child::OnTimer() { supervisor.OnBackoffOver(*this); }

Supervisor::Child* Supervisor::Find(ActorId id) {
  const auto found = ranks_.find(id.bits());
  return found == ranks_.end() ? nullptr : &children_.at(found->second);
}

ActorId Supervisor::StartingAheadOf(ActorId id) {
  const Child* child = Find(id);
  if (all_started() || (child != nullptr && !to_start_.contains(child->rank)))
    return {};
  const Child& first = children_.at(*to_start_.begin());
  return first.state == Child::kStarted && &first != child ? first.id
                                                           : ActorId();
}

void Supervisor::Add(ActorId id) {
  const Rank rank = ranks_[id.bits()] = next_rank_++;
  children_.try_emplace(rank, *this, id, rank);
  to_start_.insert(rank);
  Advance();
}

void Supervisor::Remove(ActorId id) {
  const auto entry = ranks_.extract(id.bits());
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
  if (!ChargeRestart()) return Escalate(BudgetError(*child, reason));

  const Duration backoff = NextBackoff(*child);
  if (backoff > Duration::zero()) child->Start(backoff);
  if (supervision_.strategy != Strategy::kOneForOne) {
    RestartWithSiblings(*child);
  } else if (!child->pending()) {
    OnBackoffOver(*child);
  }
}

// Returns false if this restart is one too many.
bool Supervisor::ChargeRestart() {
  const TimePoint now = loop_.Now();
  while (!restarts_.empty() && now - restarts_.front() > supervision_.period) {
    restarts_.pop_front();
  }
  restarts_.push_back(now);
  return std::ssize(restarts_) <= supervision_.max_restarts;
}

absl::Status Supervisor::BudgetError(const Child& child,
                                     const absl::Status& reason) const {
  return {reason.ok() ? absl::StatusCode::kAborted : reason.code(),
          absl::StrCat("more than ", supervision_.max_restarts,
                       " restarts within ", ToString(supervision_.period),
                       ", the last for ", Describe(child.id), ": ",
                       reason.ok() ? "it stopped itself" : reason.message())};
}

Duration Supervisor::NextBackoff(Child& child) {
  if (loop_.Now() - child.started > supervision_.period)
    child.quick_restarts = 0;
  const uint32_t earlier = child.quick_restarts++;
  const Backoff backoff = {supervision_.min_backoff, supervision_.max_backoff};
  if (earlier == 0 ||
      std::min(backoff.first, backoff.longest) == Duration::zero()) {
    return Duration::zero();
  }
  return backoff.Delay(static_cast<int>(std::min(earlier - 1, kMaxDoublings)),
                       loop_);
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

// A child that restarts alone waits for no sibling.
void Supervisor::OnBackoffOver(Child& child) {
  to_start_.contains(child.rank) ? Advance() : Start(child);
}

void Supervisor::Start(Child& child) {
  child.state = Child::kStarted;
  child.started = loop_.Now();
  StartChild(child.id);
}

void Supervisor::Advance() {
  if (!to_halt_.empty()) {
    Child& last = children_.at(*to_halt_.rbegin());
    if (std::exchange(last.state, Child::kHalting) != Child::kHalting)
      HaltChild(last.id);
  } else if (!to_start_.empty()) {
    Child& first = children_.at(*to_start_.begin());
    if (first.state == Child::kDown && !first.pending()) Start(first);
  } else {
    OnAllStarted();
  }
}

}  // namespace pinwheel::internal
