#include "pinwheel/net/cluster/internal/shard_router.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/str_cat.h"
#include "pinwheel/net/cluster/internal/connection_manager.h"
#include "pinwheel/net/cluster/internal/placement.h"

namespace pinwheel::internal::inline cluster {
namespace {

// This leaves room in a frame for its header, the type and the key.
constexpr size_t kMaxBodyBytes = kMaxFrameBytes - (2 * kMaxKeyBytes);
constexpr Duration kRetryInterval = std::chrono::milliseconds(100);

void ReportAnswer(OutgoingMessage& outgoing, const WireFrame& answer) {
  if (outgoing.has_asker()) {
    outgoing.forward_reply(answer);
  } else if (answer.kind != FrameKind::kReply) {
    ReportLost(outgoing.type, StatusFromFrame(answer));
  }
}

}  // namespace

ShardRouterBase::ShardRouterBase(std::shared_ptr<ClusterState> cluster,
                                 std::string kind)
    : cluster_(std::move(cluster)),
      kind_(std::move(kind)),
      coordinator_(*parent().As<CoordinatorProtocol>()),
      view_(cluster_->view()),
      shards_(cluster_->options.shards) {}

ShardRouterBase::~ShardRouterBase() {
  const absl::Status stopped = absl::UnavailableError("this node has stopped");
  for (Shard& shard : shards_) {
    shard.sent.splice(shard.sent.end(), shard.waiting);
    for (Item& item : shard.sent) {
      if (item.call != 0) shard.link->Withdraw(item.call);
      ReportAnswer(item.outgoing, ErrorFrame(0, stopped));
    }
  }
}

void ShardRouterBase::OnStart() {
  Start([this] { return Follow(); });
}

Task<absl::Status> ShardRouterBase::Follow() {
  while (true) {
    co_await OrReturn(co_await coordinator_.Ask(AwaitNewView{view_}, kForever));
    view_ = cluster_->view();
    FlushAll();
  }
}

Task<> ShardRouterBase::OnDrain() {
  draining_ = true;
  FlushAll();
  while (one_way_ > 0) co_await finished_.Wait("other nodes");
}

Task<absl::StatusOr<size_t>> ShardRouterBase::CountLocalKeys() const {
  const std::vector<ShardRef> shards =
      co_await OrReturn(co_await coordinator_.Ask(ListShards{kind_}));
  size_t keys = 0;
  for (const ShardRef shard : shards)
    keys += (co_await shard.Ask(CountKeys{})).value_or(0);
  co_return keys;
}

absl::Status ShardRouterBase::Admit(const std::string& key,
                                    const OutgoingMessage& outgoing) const {
  const size_t size = outgoing.proto->ByteSizeLong();
  if (key.size() > kMaxKeyBytes || size > kMaxBodyBytes) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the key has ", key.size(), " bytes and the message ", size,
        "; the limits are ", kMaxKeyBytes, " and ", kMaxBodyBytes));
  }
  if (outgoing.has_asker() && !view_->outage.empty()) {
    return view_->status();
  }
  return absl::OkStatus();
}

// The router slows its sources, but goes on taking mail. If it did not, keyed
// actors that send to each other through it could never make the window free
// again.
void ShardRouterBase::ReportIfWindowIsFull() {
  if (!window_->exhausted()) return;
  excess_.Set(excess_.items() + 1);
  if (!recovery_.empty()) return;
  recovery_.Start([this]() -> Task<> {
    co_await window_->Recovered();
    excess_.Set(0);
  });
}

void ShardRouterBase::Route(const std::string& key, OutgoingMessage outgoing) {
  // The sender may have seen a newer view in Cluster::status than Follow has.
  if (!cluster_->IsLatest(view_)) view_ = cluster_->view();
  if (const absl::Status admitted = Admit(key, outgoing); !admitted.ok()) {
    return ReportAnswer(outgoing, ErrorFrame(0, admitted));
  }
  Shard& shard = shards_[ShardOf(key, shards_.size())];
  ReportIfWindowIsFull();
  if (!outgoing.has_asker()) ++one_way_;
  std::string body =
      std::exchange(outgoing.proto, nullptr)->SerializePartialAsString();
  shard.waiting.push_back({.outgoing = std::move(outgoing),
                           .path = absl::StrCat(kind_, "/", key),
                           .body = std::move(body),
                           .queued = loop().Now()});
  window_->Spend(shard.waiting.back().cost());
  if (shard.obstacle.ok()) Flush(shard);
}

const Claimant& ShardRouterBase::OwnerOf(const Shard& shard) const {
  return view_->Of(kind_).Owner(&shard - shards_.data());
}

void ShardRouterBase::FlushAll() {
  for (Shard& shard : shards_) Flush(shard);
}

void ShardRouterBase::Flush(Shard& shard) {
  absl::Status obstacle =
      shard.waiting.empty() ? absl::OkStatus() : Connect(shard);
  if (!obstacle.ok()) return Block(shard, std::move(obstacle));
  shard.obstacle = absl::OkStatus();
  while (!shard.waiting.empty()) {
    if (!shard.link->ready()) return AwaitLink(shard.link);
    Transmit(shard, OwnerOf(shard).lease);
  }
}

// Points the shard at its owner, over an open link.
absl::Status ShardRouterBase::Connect(Shard& shard) {
  if (!view_->outage.empty()) return view_->status();
  const Claimant& owner = OwnerOf(shard);
  const bool same = owner.since == shard.token && shard.link != nullptr;
  if (owner.since == 0 || owner.since == shard.refused_token ||
      (!shard.sent.empty() && !(same && shard.link->open()))) {
    return absl::UnavailableError(view_->Of(kind_).hosts.empty()
                                      ? "no node hosts " + Quoted(kind_)
                                      : "the key's shard is between owners");
  }
  if (same && shard.link->open()) return absl::OkStatus();
  ConnectionManager* const manager = cluster_->node->CurrentLoop()->manager;
  if (manager == nullptr)
    return absl::UnavailableError("this node has stopped");
  // The error of the last attempt is more useful than "has not answered".
  absl::Status failure = same ? shard.link->failure() : absl::OkStatus();
  shard.token = owner.since;
  shard.link = manager->LinkTo(owner.address);
  if (shard.link->open()) return absl::OkStatus();
  AwaitLink(shard.link);
  failure.Update(shard.link->failure());
  failure.Update(absl::UnavailableError(
      absl::StrCat("node ", owner.address, " has not answered")));
  return failure;
}

void ShardRouterBase::Transmit(Shard& shard, LeaseId lease) {
  const auto item = shard.waiting.begin();
  shard.sent.splice(shard.sent.end(), shard.waiting, item);
  ++shard.unanswered;
  item->call = shard.link->Call({.kind = FrameKind::kKeyed,
                                 .incarnation = static_cast<uint64_t>(lease),
                                 .target = static_cast<uint64_t>(shard.token),
                                 .type = item->outgoing.type,
                                 .key = item->path,
                                 .body = item->body},
                                [this, &shard, item](const WireFrame& answer) {
                                  OnAnswer(shard, item, answer);
                                });
  // A request needs no credit, since it counts until it has been handled.
  if (!item->outgoing.has_asker()) shard.uncredited += item->cost();
  if (shard.uncredited < SendWindow::kCreditInterval) return;
  window_->SpendUntilCredited(std::exchange(shard.uncredited, 0), *shard.link,
                              {.kind = FrameKind::kCredit, .key = kind_});
}

void ShardRouterBase::OnAnswer(Shard& shard, Items::iterator item,
                               const WireFrame& answer) {
  item->call = 0;
  if (answer.kind == FrameKind::kRefused) {
    shard.refused_token = shard.token;
  } else {
    Finish(shard.sent, item, answer);
  }
  if (--shard.unanswered > 0) return;
  shard.waiting.splice(shard.waiting.begin(), shard.sent);
  Flush(shard);
}

void ShardRouterBase::Block(Shard& shard, absl::Status obstacle) {
  const TimePoint now = loop().Now();
  if (shard.obstacle.ok()) shard.blocked_since = now;
  shard.obstacle = std::move(obstacle);
  const bool outage = !view_->outage.empty();
  const bool can_never_go =
      draining_ && (outage || view_->Of(kind_).hosts.empty());
  for (auto next = shard.waiting.begin(); next != shard.waiting.end();) {
    const auto item = next++;
    const bool expired = now - std::max(item->queued, shard.blocked_since) >=
                         cluster_->options.delivery_timeout;
    // An asker is told at once. A one-way message can only wait.
    if (expired || can_never_go || (outage && item->outgoing.has_asker())) {
      Finish(shard.waiting, item, ErrorFrame(0, shard.obstacle));
    } else if (!outage) {
      break;
    }
  }
  RetryLater();
}

void ShardRouterBase::RetryLater() {
  if (!retry_.pending()) retry_.Start(kRetryInterval);
}

void ShardRouterBase::AwaitLink(const std::shared_ptr<Outbound>& link) {
  if (!link->failure().ok()) return RetryLater();
  if (!awaited_links_->insert(link.get()).second) return;
  // The task belongs to the loop, not to the actor, so a drain does not wait
  // for it.
  loop().Start([this, link, weak = std::weak_ptr(awaited_links_)]() -> Task<> {
    co_await link->ReadyOrClosed();
    if (weak.expired()) co_return;
    awaited_links_->erase(link.get());
    // After a failure, the timer paces the attempts.
    link->open() ? FlushAll() : RetryLater();
  });
}

void ShardRouterBase::Finish(Items& list, Items::iterator item,
                             const WireFrame& answer) {
  ReportAnswer(item->outgoing, answer);
  window_->Refund(item->cost());
  if (!item->outgoing.has_asker()) --one_way_;
  list.erase(item);
  finished_.Notify();
}

}  // namespace pinwheel::internal::inline cluster
