#include "pinwheel/actors/internal/watchers.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "pinwheel/actors/internal/death_watch.h"

namespace pinwheel::internal {
namespace {

absl::Status WhyGone(const Host& host, ActorId id) {
  for (const auto& [dead, reason] : host.obituaries) {
    if (dead == id) return reason;
  }
  if (GenerationOf(id) > host.station.extras(id).forgotten) {
    return absl::OkStatus();
  }
  return absl::NotFoundError(Describe(id) +
                             " has stopped, for a reason no longer known");
}

void Remember(Host& host, ActorId id, const absl::Status& reason) {
  host.obituaries.emplace_back(id, reason);
  if (host.obituaries.size() <= kRememberedFailures) return;
  const ActorId oldest = host.obituaries.front().first;
  host.station.extras(oldest).forgotten = GenerationOf(oldest);
  host.obituaries.pop_front();
}

// Answers even if the target's loop has closed.
class WatchRequest {
 public:
  WatchRequest(ActorId target, ReplyTo watcher)
      : target_(target), watcher_(watcher) {}
  WatchRequest(WatchRequest&& other) noexcept
      : target_(other.target_), watcher_(std::exchange(other.watcher_, 0)) {}
  ~WatchRequest() {
    if (watcher_ != 0) SendStatus(watcher_, Gone(target_));
  }

  void operator()() {
    Host* host = Host::Current();
    if (host == nullptr || target_ == 0) return;
    const ReplyTo watcher = std::exchange(watcher_, 0);
    const Resident actor(*host, target_);
    if (!actor.alive()) return SendStatus(watcher, WhyGone(*host, target_));
    std::unique_ptr<Watchers>& watchers = actor.cell().watchers;
    if (!watchers) watchers = std::make_unique<Watchers>();
    watchers->ranks[watcher] = watchers->next_rank++;
  }

 private:
  ActorId target_;
  ReplyTo watcher_;
};

}  // namespace

void AddWatcher(ActorId target, ReplyTo watcher) {
  SendControl(target, WatchRequest(target, watcher));
}

void RemoveWatcher(ActorId target, ReplyTo watcher) {
  Visit(target, [watcher](const Resident& actor) {
    if (actor.cell().watchers) actor.cell().watchers->ranks.erase(watcher);
  });
}

void AnnounceDeath(Host& host, ActorId id, const Cell& cell) {
  if (!cell.reason.ok()) Remember(host, id, cell.reason);
  if (!cell.watchers) return;
  std::vector<std::pair<uint64_t, ReplyTo>> in_order;
  in_order.reserve(cell.watchers->ranks.size());
  for (const auto& [watcher, rank] : cell.watchers->ranks) {
    in_order.emplace_back(rank, watcher);
  }
  std::sort(in_order.begin(), in_order.end());
  for (const auto& [rank, watcher] : in_order) SendStatus(watcher, cell.reason);
}

}  // namespace pinwheel::internal
