// A node's actor in the cluster. It holds the lease, follows the view, claims
// and hands over shards, admits their mail, and writes their state. It is the
// parent of the shards and of the routers, and leaves the cluster as it drains.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_COORDINATOR_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_COORDINATOR_H_

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pinwheel/actors/actor.h"
#include "pinwheel/actors/event.h"
#include "pinwheel/actors/patterns/keyed.h"
#include "pinwheel/net/cluster/cluster_options.h"
#include "pinwheel/net/cluster/internal/cluster_view.h"
#include "pinwheel/net/cluster/internal/hosted_kind.h"
#include "pinwheel/net/cluster/internal/keyed_mail.h"
#include "pinwheel/net/cluster/internal/lease.h"
#include "pinwheel/net/cluster/internal/node_state.h"
#include "pinwheel/net/cluster/internal/write_batcher.h"
#include "pinwheel/net/cluster/ownership.h"

namespace pinwheel::internal::inline cluster {

class Coordinator;

using SharedView = std::shared_ptr<const ClusterView>;

// What any thread may know of a node's part in the cluster.
class ClusterState {
 public:
  ClusterState(std::shared_ptr<NodeState> node, ClusterOptions options)
      : node(std::move(node)), options(std::move(options)) {}

  SharedView view() const;
  bool IsLatest(const SharedView& view) const { return view.get() == latest_; }
  void Publish(SharedView view);

  const std::shared_ptr<NodeState> node;
  const ClusterOptions options;

 private:
  mutable std::mutex mutex_;
  SharedView view_ = std::make_shared<ClusterView>();
  std::atomic<const ClusterView*> latest_ = view_.get();
};

struct AwaitJoined {
  using Reply = void;
};
struct HostKind {
  using Reply = void;
  std::string kind;
  std::shared_ptr<const Endpoint> endpoint;
  std::function<ShardRef(Coordinator&, Ownership)> launch;
};
struct AddChild {
  using Reply = AnyRef;
  std::function<AnyRef(Coordinator&)> spawn;
};
// Answered once there is a newer view than `known`.
struct AwaitNewView {
  using Reply = void;
  SharedView known;
};
struct ListShards {
  using Reply = std::vector<ShardRef>;
  std::string kind;
};
struct AddSubscriber {
  Recipient<MembersChanged> subscriber;
};

struct CoordinatorProtocol
    : Protocol<KeyedMail, AccessState, AwaitJoined, HostKind, AddChild,
               AwaitNewView, ListShards, AddSubscriber> {};

class Coordinator final : public Actor<CoordinatorProtocol> {
 public:
  explicit Coordinator(std::shared_ptr<ClusterState> cluster);

  void OnStart();
  Task<> OnDrain();
  void OnStop(const absl::Status& reason);

  void On(KeyedMail mail);
  void On(AccessState access, Responder<StoreEntry> responder);
  void On(AwaitJoined request, Responder<void> responder);
  absl::Status On(HostKind host);
  AnyRef On(const AddChild& child) { return child.spawn(*this); }
  void On(const AwaitNewView& request, Responder<void> responder);
  std::vector<ShardRef> On(const ListShards& request) const;
  void On(AddSubscriber request);

  using Actor::Spawn;

 private:
  Task<> StayInCluster();
  Task<absl::Status> Enter();
  Task<absl::Status> Serve();
  Task<> Reconcile();
  Task<> Revoke();
  void SetOutage(const absl::Status& cause);
  void Publish(ClusterView view);

  const std::shared_ptr<ClusterState> cluster_;
  const ClusterOptions& options_;
  const KeyLayout keys_;
  std::unique_ptr<Store> store_;
  std::optional<Lease> lease_;
  // It lasts as long as one lease.
  std::optional<WriteBatcher> batcher_;
  std::map<std::string, HostedKind> kinds_;

  SharedView view_;
  absl::Status outage_;
  // Set by anything that may call for a new plan.
  Event changed_;
  bool leaving_ = false;
  Event left_;

  Responder<void> join_responder_;
  std::vector<Responder<void>> view_waiters_;
  std::vector<Recipient<MembersChanged>> subscribers_;
};

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_COORDINATOR_H_
