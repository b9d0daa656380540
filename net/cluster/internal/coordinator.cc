#include "pinwheel/net/cluster/internal/coordinator.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/str_cat.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/timeout.h"
#include "pinwheel/loop/when.h"
#include "pinwheel/net/socket.h"

namespace pinwheel::internal::inline cluster {
namespace {

// How long a node that leaves tries to revoke its lease, which expires anyway.
constexpr Duration kRevocationTime = std::chrono::seconds(2);

}  // namespace

SharedView ClusterState::view() const {
  const std::lock_guard lock(mutex_);
  return view_;
}

void ClusterState::Publish(SharedView view) {
  const std::lock_guard lock(mutex_);
  view_.swap(view);
  latest_ = view_.get();
}

Coordinator::Coordinator(std::shared_ptr<ClusterState> cluster)
    : cluster_(std::move(cluster)),
      options_(cluster_->options),
      keys_(cluster_->node->options.cluster),
      view_(cluster_->view()) {
  SetSupervision({.stop_together = true});
}

void Coordinator::OnStart() {
  absl::StatusOr<std::unique_ptr<Store>> store = options_.store();
  if (!store.ok()) {
    outage_ = store.status();
    return left_.Set();
  }
  store_ = *std::move(store);
  lease_.emplace(*store_, options_.lease);
  Start([this] {
    return FollowView(*store_, keys_, options_.shards,
                      [this](ClusterView view) { Publish(std::move(view)); });
  });
  Start([this] { return StayInCluster(); });
}

Task<> Coordinator::OnDrain() {
  leaving_ = true;
  for (auto& [name, kind] : kinds_) kind.Leave();
  changed_.Set();
  co_await left_.Wait();
}

void Coordinator::OnStop(const absl::Status& /*reason*/) {
  cluster_->Publish(std::make_shared<ClusterView>(
      ClusterView{.outage = "this node has left the cluster"}));
}

Task<> Coordinator::StayInCluster() {
  while (!leaving_) {
    absl::Status cause = co_await Enter();
    if (absl::IsFailedPrecondition(cause)) join_responder_.Reply(cause);
    if (cause.ok()) cause = co_await Serve();
    if (cause.ok()) break;
    SetOutage(cause);
    co_await Sleep(RetryDelay());
  }
  co_await WhenAny(Revoke(), Sleep(kRevocationTime));
  left_.Set();
}

Task<absl::Status> Coordinator::Enter() {
  // Nodes that divided the keys differently would not fence each other off.
  const StoreOperation fix = {.verb = StoreOperation::kPut,
                              .key = keys_.ShardCount(),
                              .value = std::to_string(options_.shards)};
  const StoreOutcome count =
      (co_await OrReturn(co_await store_->Commit({fix}))).front();
  if (count.verdict != StoreOutcome::kDone && count.entry.value != fix.value) {
    co_return absl::FailedPreconditionError(
        absl::StrCat("the cluster has ", Quoted(count.entry.value),
                     " shards, and ClusterOptions::shards is ", fix.value));
  }
  co_return co_await lease_->Acquire();
}

// Gives the reason for which the lease lapsed, or OK if the node has left.
Task<absl::Status> Coordinator::Serve() {
  SetOutage(absl::OkStatus());
  batcher_.emplace(*store_, options_.lease);
  // With two writers, one batch gathers and travels while the other commits.
  const auto end = co_await WhenAny(lease_->KeepAlive(), Reconcile(),
                                    batcher_->Write(), batcher_->Write());
  for (auto& [name, kind] : kinds_) kind.ReleaseAll();
  batcher_.reset();
  if (end.index() != 0) co_return absl::OkStatus();
  co_return WithContext(std::get<0>(end), "its lease has lapsed");
}

Task<> Coordinator::Reconcile() {
  const Claimant self = {.lease = lease_->id(),
                         .address = cluster_->node->options.advertise};
  while (true) {
    changed_.Reset();
    std::vector<StoreOperation> writes;
    if (ClaimRevision(view_->nodes, self.lease) == 0) {
      writes.push_back(Claim(keys_.Node(self.lease), self));
    } else {
      join_responder_.Reply();
    }
    bool released = true;
    bool draining = false;
    for (auto& [name, kind] : kinds_) {
      kind.Plan(*view_, self, writes);
      released = released && kind.released();
      draining = draining || kind.draining();
    }
    if (leaving_ && released) co_return;
    // The outcomes are not needed: the next view shows which writes took
    // effect, and the next plan repeats the others.
    for (size_t next = 0; next < writes.size(); next += Store::kMaxOperations) {
      const size_t end = std::min(writes.size(), next + Store::kMaxOperations);
      const auto outcomes = co_await store_->Commit(
          {writes.begin() + next, writes.begin() + end});
      if (outcomes.ok()) continue;
      Log(Severity::kWarning, absl::StrCat("cannot update the cluster's view: ",
                                           outcomes.status().message()));
      break;
    }
    if (writes.empty() && !draining) {
      co_await changed_.Wait();
    } else {
      co_await WhenAny(changed_.Wait(), Sleep(RetryDelay()));
    }
  }
}

Task<> Coordinator::Revoke() {
  while (!(co_await lease_->Revoke()).ok()) co_await Sleep(RetryDelay());
}

void Coordinator::SetOutage(const absl::Status& cause) {
  const std::string& address = cluster_->node->options.advertise;
  const bool was_in_cluster = outage_.ok();
  outage_ =
      cause.ok()
          ? cause
          : absl::UnavailableError(absl::StrCat(
                "node ", address, " is out of the cluster: ", cause.message()));
  if (was_in_cluster != outage_.ok()) {
    Log(was_in_cluster ? Severity::kWarning : Severity::kInfo,
        was_in_cluster ? std::string(outage_.message())
                       : absl::StrCat("node ", address, " is in the cluster"));
  }
  if (outage_ != view_->status()) Publish(*view_);
}

void Coordinator::Publish(ClusterView view) {
  view.outage = std::string(outage_.message());
  const SharedView old =
      std::exchange(view_, std::make_shared<ClusterView>(std::move(view)));
  cluster_->Publish(view_);
  changed_.Set();
  for (auto& follower : std::exchange(view_waiters_, {})) follower.Reply();
  std::erase_if(subscribers_, [](AnyRef actor) { return !actor.alive(); });
  const MembersChanged members = {view_->Members()};
  if (members.addresses == old->Members()) return;
  for (const auto& subscriber : subscribers_) subscriber.Send(members);
}

void Coordinator::On(KeyedMail mail) {
  // The process may have been frozen since the loop last read the clock.
  loop().RefreshNow();
  if (!batcher_ || !lease_->valid() ||
      mail.lease != static_cast<uint64_t>(lease_->id())) {
    return;
  }
  const AnyRef shard =
      kinds_.at(mail.kind).Admit(mail.key, static_cast<Revision>(mail.token));
  if (shard) mail.contents->DeliverTo(shard, std::move(mail.key));
}

void Coordinator::On(AccessState access, Responder<StoreEntry> responder) {
  if (!batcher_) return;
  batcher_->Submit(std::move(access.operation),
                   [responder = std::move(responder)](
                       absl::StatusOr<StoreEntry> entry) mutable {
                     responder.Reply(std::move(entry));
                   });
}

void Coordinator::On(AwaitJoined /*request*/, Responder<void> responder) {
  if (store_ == nullptr) return responder.Reply(outage_);
  join_responder_ = std::move(responder);
  changed_.Set();
  After(options_.join_timeout, [this] {
    join_responder_.Reply(
        outage_.ok() ? absl::UnavailableError("the store has not answered")
                     : outage_);
  });
}

absl::Status Coordinator::On(HostKind host) {
  if (leaving_) return absl::UnavailableError("this node is leaving");
  if (!cluster_->node->kinds.Add(host.kind, host.endpoint)) {
    return absl::AlreadyExistsError(
        absl::StrCat("this node hosts ", Quoted(host.kind), " already"));
  }
  const auto launch = [this, host](Fence fence) {
    const ShardRef shard = host.launch(
        *this,
        Ownership(std::move(fence), keys_.StatePrefix(host.kind), self()));
    Watch(shard, [this](const absl::Status& /*reason*/) { changed_.Set(); });
    return shard;
  };
  kinds_.try_emplace(host.kind, host.kind, keys_, options_, launch);
  changed_.Set();
  return absl::OkStatus();
}

void Coordinator::On(const AwaitNewView& request, Responder<void> responder) {
  if (request.known != view_) return responder.Reply();
  view_waiters_.push_back(std::move(responder));
}

std::vector<ShardRef> Coordinator::On(const ListShards& request) const {
  const auto kind = kinds_.find(request.kind);
  return kind == kinds_.end() ? std::vector<ShardRef>()
                              : kind->second.running();
}

void Coordinator::On(AddSubscriber request) {
  subscribers_.push_back(request.subscriber);
  request.subscriber.Send({view_->Members()});
}

}  // namespace pinwheel::internal::inline cluster
