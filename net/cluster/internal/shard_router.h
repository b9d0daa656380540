// The actor behind a Keyed ref of a cluster. It sends each message to the owner
// of its shard, and keeps it until that owner has taken it.
//
// A shard's messages keep their order across a move: nothing goes to the new
// owner until the old one has answered all that it was sent, and what it
// refused goes first. A message whose fate is unknown is never sent again.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_SHARD_ROUTER_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_SHARD_ROUTER_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pinwheel/actors/actor.h"
#include "pinwheel/actors/excess_work.h"
#include "pinwheel/actors/patterns/keyed.h"
#include "pinwheel/loop/task_group.h"
#include "pinwheel/loop/timer.h"
#include "pinwheel/net/cluster/internal/coordinator.h"
#include "pinwheel/net/cluster/internal/outbound.h"
#include "pinwheel/net/cluster/internal/send_window.h"

namespace pinwheel::internal::inline cluster {

inline constexpr size_t kMaxKeyBytes = 1024;

class ShardRouterBase : public ActorBase {
 public:
  ShardRouterBase(std::shared_ptr<ClusterState> cluster, std::string kind);
  ~ShardRouterBase();

  void OnStart();
  Task<> OnDrain();

 protected:
  void Route(const std::string& key, OutgoingMessage outgoing);
  Task<absl::StatusOr<size_t>> CountLocalKeys() const;

 private:
  struct Item {
    size_t cost() const {
      return SendWindow::CostOf(path.size() + body.size());
    }

    OutgoingMessage outgoing;
    std::string path;
    std::string body;
    TimePoint queued;
    uint64_t call = 0;  // Zero unless it awaits an answer.
  };
  using Items = std::list<Item>;

  struct Shard {
    Items waiting;
    // These all went over `link` under `token`. Some may have been refused.
    Items sent;
    size_t unanswered = 0;
    std::shared_ptr<Outbound> link;
    Revision token = 0;
    Revision refused_token = 0;
    // The cost of the one-way messages since the last request for credit.
    size_t uncredited = 0;
    // Why `waiting` cannot go, and since when. Only a retry looks again.
    absl::Status obstacle;
    TimePoint blocked_since;
  };

  Task<absl::Status> Follow();
  absl::Status Admit(const std::string& key,
                     const OutgoingMessage& outgoing) const;
  void ReportIfWindowIsFull();
  void FlushAll();
  void Flush(Shard& shard);
  absl::Status Connect(Shard& shard);
  void Transmit(Shard& shard, LeaseId lease);
  void OnAnswer(Shard& shard, Items::iterator item, const WireFrame& answer);
  void Block(Shard& shard, absl::Status obstacle);
  void RetryLater();
  void AwaitLink(const std::shared_ptr<Outbound>& link);
  void Finish(Items& list, Items::iterator item, const WireFrame& answer);
  const Claimant& OwnerOf(const Shard& shard) const;

  const std::shared_ptr<ClusterState> cluster_;
  const std::string kind_;
  const Ref<CoordinatorProtocol> coordinator_;
  SharedView view_;
  std::vector<Shard> shards_;
  const std::shared_ptr<std::set<const Outbound*>> awaited_links_ =
      std::make_shared<std::set<const Outbound*>>();
  Timer retry_{loop(), [this] { FlushAll(); }};

  const std::shared_ptr<SendWindow> window_ = std::make_shared<SendWindow>();
  // The messages taken since the window became full.
  ExcessWork excess_{self()};
  TaskGroup recovery_;
  size_t one_way_ = 0;  // One-way messages that no owner has taken yet.
  ChangeSignal finished_;
  bool draining_ = false;
};

template <typename P>
class ShardRouter final
    : public Actor<KeyedProtocol<P, std::string>, ShardRouterBase> {
  using Keys = KeyedProtocol<P, std::string>;

 public:
  using Actor<Keys, ShardRouterBase>::Actor;

  template <typename M, typename... R>
  void On(const ForKey<std::string, M>& mail, R... responder) {
    this->Route(mail.key, MakeOutgoing(mail.message, std::move(responder)...));
  }

  // Counts on this node alone.
  Task<absl::StatusOr<size_t>> On(CountKeys /*request*/) const {
    return this->CountLocalKeys();
  }
};

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_SHARD_ROUTER_H_
