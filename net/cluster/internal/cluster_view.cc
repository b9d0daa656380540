#include "pinwheel/net/cluster/internal/cluster_view.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/net/cluster/internal/placement.h"
#include "pinwheel/net/cluster/internal/write_batcher.h"

namespace pinwheel::internal::inline cluster {
namespace {

using Entries = std::map<std::string, StoreEntry>;

// Keys of an unknown form are ignored, so that later versions can add new ones.
ClusterView BuildView(const Entries& entries, size_t prefix, uint32_t shards,
                      Revision revision) {
  ClusterView view{.revision = revision};
  for (const auto& [key, entry] : entries) {
    const std::vector<std::string> parts =
        absl::StrSplit(key.substr(prefix), '/');
    const Claimant claimant = {entry.lease, entry.created, entry.value};
    if (parts.size() == 2 && parts[0] == "nodes") {
      view.nodes.push_back(claimant);
    }
    if (parts.size() != 3) continue;
    uint32_t shard = 0;
    const bool owner = parts[0] == "owners" &&
                       absl::SimpleAtoi(parts[2], &shard) && shard < shards;
    if (!owner && parts[0] != "hosts") continue;
    ClusterView::Kind& kind = view.kinds[parts[1]];
    kind.owners.resize(shards);
    (owner ? kind.owners[shard] : kind.hosts.emplace_back()) = claimant;
  }
  return view;
}

}  // namespace

std::string KeyLayout::Node(LeaseId lease) const {
  return absl::StrCat(Live(), "nodes/", absl::Hex(lease));
}

std::string KeyLayout::Host(const std::string& kind, LeaseId lease) const {
  return absl::StrCat(Live(), "hosts/", kind, "/", absl::Hex(lease));
}

std::string KeyLayout::Owner(const std::string& kind, uint32_t shard) const {
  return absl::StrCat(Live(), "owners/", kind, "/", shard);
}

std::string KeyLayout::StatePrefix(const std::string& kind) const {
  return absl::StrCat(root_, "state/", kind, "/");
}

Revision ClaimRevision(const std::vector<Claimant>& claimants, LeaseId lease) {
  const auto found = std::ranges::find(claimants, lease, &Claimant::lease);
  return found == claimants.end() ? 0 : found->since;
}

StoreOperation Claim(std::string key, const Claimant& self) {
  return {.verb = StoreOperation::kPut,
          .key = std::move(key),
          .value = self.address,
          .lease = self.lease};
}

StoreOperation Withdrawal(std::string key, Revision since) {
  return {
      .verb = StoreOperation::kErase, .key = std::move(key), .expected = since};
}

// Two hosts with the same address have the same score. The newer claim wins,
// because the older one belongs to a process that has exited.
LeaseId ClusterView::Kind::PreferredOwner(uint32_t shard) const {
  const auto best =
      std::ranges::max_element(hosts, {}, [shard](const Claimant& host) {
        return std::pair(Score(StableHash(host.address), shard), host.since);
      });
  return best == hosts.end() ? 0 : best->lease;
}

const Claimant& ClusterView::Kind::Owner(uint32_t shard) const {
  static const auto* const kNoOwner = new Claimant;
  return shard < owners.size() ? owners[shard] : *kNoOwner;
}

const ClusterView::Kind& ClusterView::Of(std::string_view kind) const {
  static const auto* const kUnknown = new Kind;
  const auto found = kinds.find(kind);
  return found == kinds.end() ? *kUnknown : found->second;
}

std::vector<std::string> ClusterView::Members() const {
  std::set<std::string> addresses;
  for (const Claimant& node : nodes) addresses.insert(node.address);
  return {addresses.begin(), addresses.end()};
}

Task<> FollowView(Store& store, KeyLayout keys, uint32_t shards,
                  std::function<void(ClusterView)> on_change) {
  const std::string prefix = keys.Live();
  while (true) {
    if (auto listing = co_await store.List(prefix); listing.ok()) {
      Entries entries;
      Revision revision = listing->revision;
      const Store::OnChanges apply = [&](std::vector<StoreEntry> changes) {
        for (StoreEntry& change : changes) {
          revision = std::max(revision, change.modified);
          if (change.created == 0) {
            entries.erase(change.key);
          } else {
            entries[change.key] = change;
          }
        }
        on_change(BuildView(entries, prefix.size(), shards, revision));
      };
      apply(std::move(listing->entries));
      (co_await store.Watch(prefix, revision, apply)).IgnoreError();
    }
    co_await Sleep(RetryDelay());
  }
}

}  // namespace pinwheel::internal::inline cluster
