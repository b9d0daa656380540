#include "pinwheel/net/cluster/memory_store.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/sleep.h"

namespace pinwheel {
namespace {

using Outcomes = std::vector<StoreOutcome>;

constexpr Duration kWatchInterval = std::chrono::milliseconds(50);

absl::Status Unreachable() {
  return absl::UnavailableError("the store is unreachable");
}
absl::Status NoLease() { return absl::NotFoundError("the lease has expired"); }

}  // namespace

class MemoryStore::Data {
 public:
  // Calls `use` under the lock, after revoking the leases that have expired.
  // Leases have no timers, so every call from a client must go through here.
  template <typename F>
  auto With(F use) {
    const std::lock_guard lock(mutex_);
    now_ = EventLoop::Here().RefreshNow();
    for (auto next = leases_.begin(); next != leases_.end();) {
      const auto [id, lease] = *next++;
      if (lease.expiry <= now_) Revoke(id).IgnoreError();
    }
    return use(*this);
  }

  LeaseId Grant(Duration ttl) {
    leases_[++last_lease_] = {.ttl = ttl, .expiry = now_ + ttl};
    return last_lease_;
  }

  absl::Status Renew(LeaseId id) {
    const auto lease = leases_.find(id);
    if (lease == leases_.end()) return NoLease();
    lease->second.expiry = now_ + lease->second.ttl;
    return absl::OkStatus();
  }

  absl::Status Revoke(LeaseId id) {
    if (leases_.erase(id) == 0) return NoLease();
    ++revision_;
    for (auto next = entries_.begin(); next != entries_.end();) {
      const StoreEntry& entry = next++->second;
      if (entry.lease == id) Erase(entry.key);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Outcomes> Commit(const std::vector<StoreOperation>& batch) {
    std::set<std::string> keys;
    size_t bytes = 0;
    for (const StoreOperation& operation : batch) {
      keys.insert(operation.key);
      bytes += operation.key.size() + operation.value.size();
      if (operation.lease != 0 && !leases_.contains(operation.lease)) {
        return NoLease();
      }
    }
    if (keys.size() < batch.size() || batch.size() > Store::kMaxOperations ||
        bytes > Store::kMaxBytes) {
      return absl::InvalidArgumentError(
          "the transaction is too large, or repeats a key");
    }
    ++revision_;
    // As in etcd, every condition sees the keys as they were before.
    Outcomes outcomes(batch.size());
    for (size_t i = 0; i < batch.size(); ++i) outcomes[i] = Evaluate(batch[i]);
    for (size_t i = 0; i < batch.size(); ++i) {
      if (outcomes[i].verdict == StoreOutcome::kDone) Apply(batch[i]);
    }
    return outcomes;
  }

  Store::Listing List(const std::string& prefix) const {
    Store::Listing listing{.revision = revision_};
    for (auto at = entries_.lower_bound(prefix);
         at != entries_.end() && at->first.starts_with(prefix); ++at) {
      listing.entries.push_back(at->second);
    }
    return listing;
  }

  absl::StatusOr<Store::Listing> Changes(const std::string& prefix,
                                         Revision after) const {
    if (after < compacted_) {
      return absl::OutOfRangeError("the revision has been compacted");
    }
    Store::Listing changes{.revision = revision_};
    for (auto at = std::ranges::upper_bound(history_, after, {},
                                            &StoreEntry::modified);
         at != history_.end(); ++at) {
      if (at->key.starts_with(prefix)) changes.entries.push_back(*at);
    }
    return changes;
  }

  void Compact() {
    const std::lock_guard lock(mutex_);
    history_.clear();
    compacted_ = revision_;
  }

 private:
  struct GrantedLease {
    Duration ttl;
    TimePoint expiry;
  };

  StoreEntry Find(const std::string& key) const {
    const auto found = entries_.find(key);
    return found == entries_.end() ? StoreEntry() : found->second;
  }

  StoreOutcome Evaluate(const StoreOperation& operation) const {
    const StoreEntry entry = Find(operation.key);
    if (operation.verb == StoreOperation::kGet) return {.entry = entry};
    if (const Fence& fence = operation.fence;
        !fence.key.empty() && Find(fence.key).created != fence.token) {
      return {StoreOutcome::kFenced, entry};
    }
    if (entry.modified != operation.expected) {
      return {StoreOutcome::kConflict, entry};
    }
    const bool put = operation.verb == StoreOperation::kPut;
    return {.entry = {.modified = put ? revision_ : 0}};
  }

  void Apply(const StoreOperation& operation) {
    if (operation.verb == StoreOperation::kErase) Erase(operation.key);
    if (operation.verb != StoreOperation::kPut) return;
    StoreEntry& entry = entries_[operation.key];
    entry = {.key = operation.key,
             .value = operation.value,
             .created = entry.created != 0 ? entry.created : revision_,
             .modified = revision_,
             .lease = operation.lease};
    history_.push_back(entry);
  }

  void Erase(std::string key) {
    if (entries_.erase(key) == 0) return;
    history_.push_back({.key = std::move(key), .modified = revision_});
  }

  std::mutex mutex_;
  TimePoint now_;
  Revision revision_ = 1;
  Revision compacted_ = 0;
  LeaseId last_lease_ = 0;
  std::map<std::string, StoreEntry> entries_;
  std::map<LeaseId, GrantedLease> leases_;
  std::vector<StoreEntry> history_;
};

class MemoryStore::ClientStore final : public Store {
 public:
  ClientStore(std::shared_ptr<Data> data, std::shared_ptr<StoreFaults> faults)
      : data_(std::move(data)), faults_(std::move(faults)) {}

  Task<absl::StatusOr<LeaseId>> Grant(Duration ttl) override {
    return Call<absl::StatusOr<LeaseId>>(
        [ttl](Data& data) { return data.Grant(ttl); });
  }

  Task<absl::Status> Renew(LeaseId lease) override {
    return Call<absl::Status>(
        [lease](Data& data) { return data.Renew(lease); });
  }

  Task<absl::Status> Revoke(LeaseId lease) override {
    return Call<absl::Status>(
        [lease](Data& data) { return data.Revoke(lease); });
  }

  Task<absl::StatusOr<Outcomes>> Commit(
      std::vector<StoreOperation> operations) override {
    const auto commit = [operations = std::move(operations)](Data& data) {
      return data.Commit(operations);
    };
    EventLoop& loop = EventLoop::Here();
    if (faults_->unreachable ||
        static_cast<int>(loop.Random() % 100) >= faults_->doubtful_percent) {
      co_return co_await Call<absl::StatusOr<Outcomes>>(commit);
    }
    loop.ScheduleBackground(
        loop.Now() + (RandomDelay() * (1 << (loop.Random() % 10))),
        [data = data_, commit] { data->With(commit).IgnoreError(); });
    co_await Sleep(RandomDelay());
    co_return Unreachable();
  }

  Task<absl::StatusOr<Listing>> List(std::string prefix) override {
    return Call<absl::StatusOr<Listing>>(
        [prefix = std::move(prefix)](Data& data) { return data.List(prefix); });
  }

  Task<absl::Status> Watch(std::string prefix, Revision after,
                           OnChanges on_changes) override {
    while (true) {
      co_await Sleep(kWatchInterval + RandomDelay());
      if (faults_->unreachable) co_return Unreachable();
      Listing changes = co_await OrReturn(
          data_->With([&](Data& data) { return data.Changes(prefix, after); }));
      after = changes.revision;
      if (!changes.entries.empty()) on_changes(std::move(changes.entries));
    }
  }

 private:
  Duration RandomDelay() const {
    return Duration(EventLoop::Here().Random() %
                    (faults_->delay.load().count() + 1));
  }

  template <typename Result>
  Task<Result> Call(std::function<Result(Data&)> use) {
    co_await Sleep(RandomDelay());
    if (faults_->unreachable) co_return Unreachable();
    Result result = data_->With(use);
    co_await Sleep(RandomDelay());
    if (faults_->unreachable) co_return Unreachable();
    co_return result;
  }

  std::shared_ptr<Data> data_;
  std::shared_ptr<StoreFaults> faults_;
};

MemoryStore::MemoryStore() : data_(std::make_shared<Data>()) {}

StoreFactory MemoryStore::Client(std::shared_ptr<StoreFaults> faults) const {
  return
      [data = data_, faults = std::move(faults)]() -> std::unique_ptr<Store> {
        return std::make_unique<ClientStore>(data, faults);
      };
}

void MemoryStore::Compact() { data_->Compact(); }

}  // namespace pinwheel
