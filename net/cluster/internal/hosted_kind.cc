#include "pinwheel/net/cluster/internal/hosted_kind.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/net/cluster/internal/placement.h"

namespace pinwheel::internal::inline cluster {

HostedKind::HostedKind(std::string name, KeyLayout keys,
                       const ClusterOptions& options, Launch launch)
    : name_(std::move(name)),
      keys_(std::move(keys)),
      handover_timeout_(options.handover_timeout),
      launch_(std::move(launch)),
      shards_(options.shards) {}

void HostedKind::Plan(const ClusterView& view, const Claimant& self,
                      std::vector<StoreOperation>& writes) {
  const ClusterView::Kind& kind = view.Of(name_);
  const Revision hosting = ClaimRevision(kind.hosts, self.lease);
  if (hosting == 0 && !leaving_) {
    writes.push_back(Claim(keys_.Host(name_, self.lease), self));
  } else if (hosting != 0 && leaving_) {
    writes.push_back(Withdrawal(keys_.Host(name_, self.lease), hosting));
  }

  for (uint32_t number = 0; number < shards_.size(); ++number) {
    Shard& shard = shards_[number];
    const Claimant& owner = kind.Owner(number);
    const bool ours = owner.lease == self.lease;
    if (ours) AcceptToken(shard, owner.since);
    if (view.revision >= shard.token && owner.since != shard.token) {
      Release(shard);
    }
    // A message can bring a token before the view shows it. So an unwanted
    // shard is handed over only once the view has reached its token's revision.
    const bool wanted = !leaving_ && kind.PreferredOwner(number) == self.lease;
    if (leaving_ || shard.phase == kDraining ||
        (!wanted && view.revision >= shard.token)) {
      HandOver(number);
    }
    if (shard.phase != kReleased) continue;
    if (ours) {
      writes.push_back(Withdrawal(keys_.Owner(name_, number), owner.since));
    } else if (wanted && owner.lease == 0) {
      writes.push_back(Claim(keys_.Owner(name_, number), self));
    }
  }
}

// The sender has read in the store that this node's lease owns the shard under
// `token`. So the token is accepted even if this node's view does not show it
// yet.
AnyRef HostedKind::Admit(const std::string& key, Revision token) {
  const uint32_t number = ShardOf(key, shards_.size());
  Shard& shard = shards_[number];
  AcceptToken(shard, token);
  if (shard.token != token || shard.phase != kServing) return {};
  if (!shard.actors.alive()) {
    shard.actors = launch_({keys_.Owner(name_, number), token});
  }
  return shard.actors;
}

void HostedKind::AcceptToken(Shard& shard, Revision token) const {
  if (token <= shard.token) return;
  Release(shard);
  shard.token = token;
  if (!leaving_) shard.phase = kServing;
}

void HostedKind::HandOver(uint32_t number) {
  Shard& shard = shards_[number];
  const TimePoint now = EventLoop::Here().Now();
  if (shard.phase == kServing) {
    shard.phase = kDraining;
    shard.drain_deadline = Later(now, handover_timeout_);
    if (shard.actors) shard.actors.Drain();
  }
  if (shard.actors.alive()) {
    if (now < shard.drain_deadline) return;
    Log(Severity::kError,
        absl::StrCat("shard ", number, " of ", name_,
                     " did not finish its mail within ",
                     ToString(handover_timeout_), ", and is stopped"));
  }
  Release(shard);
}

void HostedKind::Release(Shard& shard) {
  shard.phase = kReleased;
  if (shard.actors) std::exchange(shard.actors, {}).Stop();
}

void HostedKind::ReleaseAll() {
  for (Shard& shard : shards_) {
    Release(shard);
    // Forget the token, because a store that has been restored from a backup
    // may issue lower ones.
    shard.token = 0;
  }
}

bool HostedKind::Has(Phase phase) const {
  return std::ranges::count(shards_, phase, &Shard::phase) > 0;
}

std::vector<ShardRef> HostedKind::running() const {
  std::vector<ShardRef> running;
  for (const Shard& shard : shards_) {
    if (shard.actors) running.push_back(shard.actors);
  }
  return running;
}

}  // namespace pinwheel::internal::inline cluster
