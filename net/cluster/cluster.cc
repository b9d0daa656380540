#include "pinwheel/net/cluster/cluster.h"

#include <chrono>

#include "pinwheel/net/cluster/internal/placement.h"

namespace pinwheel {
namespace {

constexpr uint32_t kMaxShards = 4096;

absl::Status Check(const ClusterOptions& options) {
  if (EventLoop::Current() != nullptr) {
    return absl::FailedPreconditionError(
        "Cluster::Join blocks, and would stall this loop");
  }
  if (!options.store) {
    return absl::InvalidArgumentError(
        "ClusterOptions::store is not set; see EtcdStore");
  }
  if (options.shards == 0 || options.shards > kMaxShards) {
    return absl::InvalidArgumentError(
        "ClusterOptions::shards must be from 1 to " +
        std::to_string(kMaxShards));
  }
  if (options.lease < std::chrono::seconds(1) ||
      options.lease > std::chrono::hours(24)) {
    return absl::InvalidArgumentError(
        "ClusterOptions::lease must be from a second to a day");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Cluster> Cluster::Join(Runtime& runtime, const Node& node,
                                      ClusterOptions options) {
  absl::Status status = Check(options);
  if (!status.ok()) return status;
  if (node.state_->loops[0].loop != &runtime.loop(0)) {
    return absl::InvalidArgumentError("the node belongs to another runtime");
  }
  Cluster cluster;
  cluster.state_ =
      std::make_shared<internal::ClusterState>(node.state_, std::move(options));
  cluster.coordinator_ = runtime.Spawn<internal::Coordinator>(cluster.state_);
  status = cluster.coordinator_.BlockingAsk(internal::AwaitJoined{}, kForever);
  if (status.ok()) return cluster;
  cluster.coordinator_.Stop();
  return status;
}

absl::Status Cluster::Host(internal::HostKind host) const {
  absl::Status valid = internal::CheckSimpleName("kind", host.kind);
  if (!valid.ok()) return valid;
  return coordinator_.BlockingAsk(std::move(host), kForever);
}

absl::StatusOr<AnyRef> Cluster::AddRouter(
    const std::string& kind,
    std::function<AnyRef(internal::Coordinator&)> spawn) const {
  absl::Status valid = internal::CheckSimpleName("kind", kind);
  if (!valid.ok()) return valid;
  return coordinator_.BlockingAsk(internal::AddChild{std::move(spawn)},
                                  kForever);
}

std::string Cluster::OwnerOf(std::string_view kind,
                             std::string_view key) const {
  const uint32_t shard = internal::ShardOf(key, state_->options.shards);
  return state_->view()->Of(kind).Owner(shard).address;
}

}  // namespace pinwheel
