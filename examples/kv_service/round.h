// A run of one connection's commands: divided into a batch for each shard, and
// put together again as replies in the commands' order.
//
// A round has a bounded size, and is recycled, so a request allocates nothing
// and an idle connection holds none.

#ifndef PINWHEEL_EXAMPLES_KV_SERVICE_ROUND_H_
#define PINWHEEL_EXAMPLES_KV_SERVICE_ROUND_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pinwheel/examples/kv_service/batch.h"
#include "pinwheel/examples/kv_service/resp.h"
#include "pinwheel/net/stream.h"

namespace kv {

class Round {
 public:
  static std::unique_ptr<Round> Begin(size_t shards);
  static void Recycle(std::unique_ptr<Round> round);

  // Space for the request being added.
  Request& request() { return request_; }
  bool full() const { return weight_ >= kFullWeight; }

  // Each of these adds to the replies, in order.
  void Add(Operation::Kind kind, std::string_view key,
           std::string_view value = {}, int64_t number = 0);
  void AddToEveryShard(Operation::Kind kind);
  // The sum of the tallies since the last total.
  void AddTotal() { steps_.push_back({kTotal, 0}); }
  // `write` is given a Buffer for a reply that needs no shard.
  template <typename F>
  void AddText(F write) {
    const size_t before = text_.size();
    write(text_);
    AddStep(kText, text_.size() - before, text_.size() - before);
  }
  void AddError(std::string_view text) {
    AddText([text](Buffer& out) { out.AppendError(text); });
  }

  // The shards that have work. Each batch must come back before the replies are
  // written.
  std::span<const uint32_t> busy_shards() const { return busy_shards_; }
  std::unique_ptr<Batch>& batch(size_t shard) { return shards_[shard].batch; }

  void WriteReplies(pinwheel::Stream& stream);

 private:
  static constexpr size_t kOperationWeight = 256;
  // 1,024 operations, or as many bytes of arguments and text.
  static constexpr size_t kFullWeight = 1024 * kOperationWeight;
  static constexpr uint32_t kText = UINT32_MAX;
  static constexpr uint32_t kTotal = UINT32_MAX - 1;

  // The next replies: `count` operations of a shard, or bytes of the text.
  struct Step {
    uint32_t source;
    uint32_t count;
  };
  // How far the writing of a batch's replies has come.
  struct Progress {
    size_t operations = 0;
    size_t bytes = 0;
    size_t shared_values = 0;
    uint32_t tally = 0;
  };
  struct Shard {
    std::unique_ptr<Batch> batch;
    Progress written;
  };

  Batch& BatchFor(uint32_t shard);
  void AddStep(uint32_t source, size_t count, size_t weight) {
    weight_ += weight;
    if (steps_.empty() || steps_.back().source != source) {
      steps_.push_back({source, 0});
    }
    steps_.back().count += count;
  }
  // Returns the tally of those operations.
  static uint32_t WriteFrom(Shard& shard, size_t operations,
                            pinwheel::Stream& stream);

  Request request_;
  std::vector<Shard> shards_;
  std::vector<uint32_t> busy_shards_;
  std::vector<Step> steps_;
  Buffer text_;
  size_t weight_ = 0;
};

}  // namespace kv

#endif  // PINWHEEL_EXAMPLES_KV_SERVICE_ROUND_H_
