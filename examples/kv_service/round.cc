#include "pinwheel/examples/kv_service/round.h"

#include <utility>

#include "pinwheel/examples/kv_service/table.h"

namespace kv {
namespace {

constexpr size_t kMostSpareRounds = 256;
constexpr size_t kKeptElements = 1024;

thread_local std::vector<std::unique_ptr<Round>> spare_rounds;

template <typename Container>
void Clear(Container& container) {
  container.clear();
  if (container.capacity() > kKeptElements) Container().swap(container);
}

}  // namespace

std::unique_ptr<Round> Round::Begin(size_t shards) {
  if (spare_rounds.empty()) spare_rounds.push_back(std::make_unique<Round>());
  std::unique_ptr<Round> round = std::move(spare_rounds.back());
  spare_rounds.pop_back();
  round->shards_.resize(shards);
  return round;
}

void Round::Recycle(std::unique_ptr<Round> round) {
  if (spare_rounds.size() == kMostSpareRounds) return;
  for (const uint32_t index : round->busy_shards_) {
    Shard& shard = round->shards_[index];
    shard.written = {};
    Clear(shard.batch->operations);
    Clear(shard.batch->shared_values);
    shard.batch->arguments.Clear();
    shard.batch->replies.Clear();
  }
  round->busy_shards_.clear();
  Clear(round->request_.words);
  Clear(round->request_.unquoted);
  Clear(round->steps_);
  round->text_.Clear();
  round->weight_ = 0;
  spare_rounds.push_back(std::move(round));
}

inline Batch& Round::BatchFor(uint32_t shard) {
  std::unique_ptr<Batch>& batch = shards_[shard].batch;
  if (batch == nullptr) [[unlikely]] {
    batch = std::make_unique<Batch>(Batch{.shard = shard});
  }
  if (batch->operations.empty()) busy_shards_.push_back(shard);
  return *batch;
}

void Round::Add(Operation::Kind kind, std::string_view key,
                std::string_view value, int64_t number) {
  // The high bits choose the shard, since its table uses the low ones.
  const uint64_t hash = HashOf(key);
  const auto shard =
      static_cast<uint32_t>(((hash >> 32) * shards_.size()) >> 32);
  Batch& batch = BatchFor(shard);
  // Filled in place: a copy would have to wait for these stores.
  Operation& operation = batch.operations.emplace_back();
  operation.hash = hash;
  operation.number = number;
  operation.offset = batch.arguments.size();
  operation.key_size = key.size();
  operation.value_size = value.size();
  operation.kind = kind;
  batch.arguments.Append(key);
  batch.arguments.Append(value);
  AddStep(shard, 1, kOperationWeight + key.size() + value.size());
}

void Round::AddToEveryShard(Operation::Kind kind) {
  for (uint32_t shard = 0; shard < shards_.size(); ++shard) {
    BatchFor(shard).operations.push_back({.kind = kind});
    AddStep(shard, 1, kOperationWeight);
  }
}

void Round::WriteReplies(pinwheel::Stream& stream) {
  size_t text_written = 0;
  int64_t total = 0;
  for (const Step& step : steps_) {
    if (step.source == kText) {
      stream.Write(text_.view(text_written, step.count));
      text_written += step.count;
    } else if (step.source == kTotal) {
      const size_t start = text_.size();
      text_.AppendNumber(':', std::exchange(total, 0));
      stream.Write(text_.view(start, text_.size() - start));
    } else {
      total += WriteFrom(shards_[step.source], step.count, stream);
    }
  }
}

uint32_t Round::WriteFrom(Shard& shard, size_t operations,
                          pinwheel::Stream& stream) {
  Batch& batch = *shard.batch;
  Progress& written = shard.written;
  const auto write_up_to = [&](size_t end) {
    stream.Write(batch.replies.view(written.bytes, end - written.bytes));
    written.bytes = end;
  };
  written.operations += operations;
  const Operation& last = batch.operations[written.operations - 1];
  for (; written.shared_values < batch.shared_values.size();
       ++written.shared_values) {
    Batch::SharedValue& value = batch.shared_values[written.shared_values];
    if (value.offset >= last.replies_end) break;
    write_up_to(value.offset);
    stream.WriteShared(std::move(value.bytes));
  }
  write_up_to(last.replies_end);
  return last.tally - std::exchange(written.tally, last.tally);
}

}  // namespace kv
