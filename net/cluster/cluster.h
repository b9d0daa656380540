// Keyed actors that spread over the nodes of a cluster, with one owner for each
// key. Their ref is the same Keyed as for local ones.
//
//   absl::StatusOr<Cluster> cluster =
//       Cluster::Join(runtime, node, {.store = EtcdStore()});
//   absl::StatusOr<Keyed<Account>> accounts =
//       cluster->Host<AccountActor>("account");
//   (*accounts)["alice"].Send(deposit);
//
// Membership keeps the runtime running. When that is shut down the node leaves:
// its shards finish their mail and move to other nodes.

#ifndef PINWHEEL_NET_CLUSTER_CLUSTER_H_
#define PINWHEEL_NET_CLUSTER_CLUSTER_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "pinwheel/actors/patterns/keyed.h"
#include "pinwheel/net/cluster/cluster_options.h"
#include "pinwheel/net/cluster/internal/coordinator.h"
#include "pinwheel/net/cluster/internal/shard_router.h"
#include "pinwheel/net/cluster/node.h"
#include "pinwheel/net/cluster/ownership.h"

namespace pinwheel {

// A handle. Copies share the membership, and any thread may use one. Join, Host
// and Use block, and so are errors on a loop's thread: call them from `main`,
// before spawning the actors that need their results.
class Cluster {
 public:
  // `node` is one of `runtime`. Returns once other nodes can see it.
  static absl::StatusOr<Cluster> Join(Runtime& runtime, const Node& node,
                                      ClusterOptions options);

  // Offers to run actors of class A, and gives their ref. Each is built from
  // its key, an Ownership if it takes one, and copies of `args`. `options`
  // apply to each shard. `kind` has letters, digits, '-', '_' and '.'.
  template <typename A, typename... Args>
  absl::StatusOr<Keyed<typename A::ProtocolType>> Host(
      const std::string& kind, KeyedOptions options = {}, Args... args) const {
    using P = typename A::ProtocolType;
    const auto launch =
        [=](internal::Coordinator& parent,
            [[maybe_unused]] Ownership ownership) -> internal::ShardRef {
      const SpawnOptions shard = {.name = kind, .loop = kAnyLoop};
      if constexpr (std::is_constructible_v<A, std::string, Ownership,
                                            Args...>) {
        return parent.Spawn<KeyedActors<A>>(shard, options,
                                            std::move(ownership), args...);
      } else {
        return parent.Spawn<KeyedActors<A>>(shard, options, args...);
      }
    };
    absl::Status hosted = Host(internal::HostKind{
        kind, std::make_shared<internal::KeyedEndpoint<P>>(coordinator_),
        launch});
    if (!hosted.ok()) return hosted;
    return Use<P>(kind);
  }

  // A ref to the actors of a kind, which this node need not host. Stop and
  // Drain end the ref alone, and CountKeys counts on this node.
  template <typename P>
  absl::StatusOr<Keyed<P>> Use(const std::string& kind) const {
    static_assert(internal::RequirePortable(typename P::Messages()));
    const absl::StatusOr<AnyRef> router =
        AddRouter(kind, [state = state_, kind](internal::Coordinator& parent) {
          return parent.Spawn<internal::ShardRouter<P>>(
              SpawnOptions{.name = kind, .loop = kAnyLoop}, state, kind);
        });
    if (!router.ok()) return router.status();
    return Keyed<P>(*router->As<KeyedProtocol<P, std::string>>());
  }

  // These three give what this node last heard from the store.

  // OK while the node holds a lease, and otherwise the reason why not.
  absl::Status status() const { return state_->view()->status(); }
  // The sorted addresses of the nodes that are alive.
  std::vector<std::string> Members() const { return state_->view()->Members(); }
  // The address of the node that owns a key, or nothing.
  std::string OwnerOf(std::string_view kind, std::string_view key) const;

  // The subscriber gets the members now and after each change, until it stops.
  void Subscribe(Recipient<MembersChanged> subscriber) const {
    coordinator_.Send(internal::AddSubscriber{subscriber});
  }

 private:
  Cluster() = default;

  absl::Status Host(internal::HostKind host) const;
  absl::StatusOr<AnyRef> AddRouter(
      const std::string& kind,
      std::function<AnyRef(internal::Coordinator&)> spawn) const;

  std::shared_ptr<internal::ClusterState> state_;
  Ref<internal::CoordinatorProtocol> coordinator_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_CLUSTER_CLUSTER_H_
