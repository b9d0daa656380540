#include "pinwheel/examples/kv_service/service.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <utility>
#include <vector>

#include "pinwheel/actors/actor.h"
#include "pinwheel/examples/kv_service/commands.h"
#include "pinwheel/examples/kv_service/round.h"
#include "pinwheel/examples/kv_service/store.h"
#include "pinwheel/loop/when.h"
#include "pinwheel/net/listener.h"

namespace kv {
namespace {

using pinwheel::OrReturn;
using pinwheel::Task;
using std::chrono::milliseconds;

// The batch comes back with its results.
struct Execute {
  using Reply = std::unique_ptr<Batch>;
  std::unique_ptr<Batch> batch;
};
struct Shard : pinwheel::Protocol<Execute> {};
using Shards = std::vector<pinwheel::Ref<Shard>>;

class ShardActor : public pinwheel::Actor<Shard> {
 public:
  std::unique_ptr<Batch> On(Execute request) {
    store_.Execute(*request.batch, Now());
    SetAlarm();
    return std::move(request.batch);
  }

 private:
  static constexpr int64_t kLongestAlarm = int64_t{365} * 24 * 3600 * 1000;

  int64_t Now() const {
    return loop().Now().time_since_epoch() / milliseconds(1);
  }

  // One timer serves every key, and there is none while no key can expire.
  void SetAlarm() {
    if (store_.next_expiry() == alarm_due_) return;
    Cancel(alarm_);
    alarm_due_ = store_.next_expiry();
    if (!alarm_due_) return;
    const int64_t delay = std::min(*alarm_due_ - Now(), kLongestAlarm);
    alarm_ = After(milliseconds(delay), [this] {
      alarm_due_.reset();
      store_.RemoveExpired(Now());
      SetAlarm();
    });
  }

  Store store_;
  pinwheel::CallbackId alarm_{};
  std::optional<int64_t> alarm_due_;
};

class Session : public pinwheel::Connection<> {
 public:
  explicit Session(std::shared_ptr<const Shards> shards)
      : shards_(std::move(shards)) {}

  size_t OnData(std::string_view input) {
    round_ = Round::Begin(shards_->size());
    const size_t taken = commands_.Read(input, *round_);
    if (round_->busy_shards().empty()) {
      Reply();
    } else {
      ExtendTurn([this] { return AskShards(); });
    }
    return taken;
  }
  void OnEnd() { Close(); }

 private:
  // A shard never waits for anything, so the ask needs no deadline.
  auto Ask(uint32_t shard) {
    return (*shards_)[shard].Ask(Execute{std::move(round_->batch(shard))},
                                 pinwheel::kForever);
  }

  Task<absl::Status> AskShards() {
    while (true) {
      if (const auto busy = round_->busy_shards(); busy.size() == 1) {
        round_->batch(busy[0]) = co_await OrReturn(co_await Ask(busy[0]));
      } else {
        co_await OrReturn(co_await AskSeveral());
      }
      Reply();
      if (!commands_.unfinished() || !(co_await stream().CaughtUp()).ok())
        break;
      round_ = Round::Begin(shards_->size());
      commands_.Read({}, *round_);
    }
    co_return absl::OkStatus();
  }

  Task<absl::Status> AskSeveral() {
    const auto ask = [this](uint32_t shard) { return Ask(shard); };
    for (auto& reply : co_await pinwheel::WhenAll(round_->busy_shards(), ask)) {
      std::unique_ptr<Batch> batch = co_await OrReturn(std::move(reply));
      const size_t shard = batch->shard;
      round_->batch(shard) = std::move(batch);
    }
    co_return absl::OkStatus();
  }

  void Reply() {
    round_->WriteReplies(stream());
    Round::Recycle(std::move(round_));
    if (commands_.done()) Close();
  }

  const std::shared_ptr<const Shards> shards_;
  CommandReader commands_;
  std::unique_ptr<Round> round_;
};

}  // namespace

absl::StatusOr<pinwheel::SocketAddress> Serve(pinwheel::Runtime& runtime,
                                              std::string_view address) {
  // Each connection has at most one batch waiting at a shard.
  pinwheel::ListenOptions options;
  const auto shards = std::make_shared<Shards>();
  for (int loop = 0; loop < runtime.loop_count(); ++loop) {
    shards->push_back(runtime.Spawn<ShardActor>(
        {.loop = loop,
         .mailbox_limit = static_cast<uint32_t>(options.max_connections)}));
  }
  // Clients commonly send a whole pipeline before they read. A round's replies
  // need no cap: there are few, and the long ones are not copies.
  options.stream = {.high_water = size_t{8} << 20,
                    .low_water = size_t{4} << 20,
                    .max_unsent = SIZE_MAX,
                    .read_ahead = size_t{12} << 20};
  const auto listening =
      pinwheel::Listen<Session>(runtime, address, options, shards);
  if (!listening.ok()) return listening.status();
  return listening->address;
}

}  // namespace kv
