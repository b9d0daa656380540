#include "pinwheel/net/cluster/internal/write_batcher.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "pinwheel/loop/sleep.h"

namespace pinwheel::internal::inline cluster {
namespace {

// The answer to one get can be as large as a whole transaction's request, so
// gets have a lower limit than other operations.
constexpr size_t kMaxGets = 32;

// `repeated` says that an earlier attempt may have been applied.
absl::StatusOr<StoreEntry> Interpret(const StoreOperation& operation,
                                     StoreOutcome outcome, bool repeated) {
  if (outcome.verdict == StoreOutcome::kDone) return std::move(outcome.entry);
  const bool changed = outcome.entry.modified != operation.expected;
  if (repeated && changed) {
    // A record contains its writer's fencing token. So if the stored bytes
    // equal ours, our earlier attempt wrote them, and not another owner.
    if (outcome.entry.value == operation.value) return std::move(outcome.entry);
    return absl::UnavailableError(
        "the state has changed hands, and may have been saved before it did");
  }
  return absl::AbortedError(
      outcome.verdict == StoreOutcome::kFenced
          ? "the write was refused: this node no longer owns the shard"
          : "the write was refused: the stored state has changed");
}

// Whether a call to the store would fail in the same way if it were repeated.
bool IsPermanent(const absl::Status& failure) {
  return absl::IsInvalidArgument(failure) ||
         absl::IsPermissionDenied(failure) ||
         absl::IsResourceExhausted(failure);
}

}  // namespace

Duration RetryDelay() {
  return std::chrono::milliseconds(50 + (EventLoop::Here().Random() % 100));
}

void WriteBatcher::Submit(StoreOperation operation, Callback callback) {
  waiting_.push_back({std::move(operation), std::move(callback)});
  submitted_.Notify();
}

void WriteBatcher::TakeBatch(std::vector<StoreOperation>& operations,
                             std::vector<Callback>& callbacks) {
  size_t bytes = 0;
  size_t gets = 0;
  while (!waiting_.empty() && operations.size() < Store::kMaxOperations) {
    auto& [operation, callback] = waiting_.front();
    // On the wire, a write names its key three times and its fence twice.
    bytes += (3 * operation.key.size()) + (2 * operation.fence.key.size()) +
             operation.value.size();
    gets += operation.verb == StoreOperation::kGet ? 1 : 0;
    if ((bytes > Store::kMaxBytes && !operations.empty()) || gets > kMaxGets ||
        std::ranges::count(operations, operation.key, &StoreOperation::key) >
            0) {
      return;
    }
    operations.push_back(std::move(operation));
    callbacks.push_back(std::move(callback));
    waiting_.pop_front();
  }
}

Task<> WriteBatcher::Write() {
  EventLoop& loop = EventLoop::Here();
  while (true) {
    while (waiting_.empty()) co_await submitted_.Wait("a state to save");
    std::vector<StoreOperation> operations;
    std::vector<Callback> callbacks;
    TakeBatch(operations, callbacks);

    const TimePoint deadline = Later(loop.Now(), retry_timeout_);
    auto outcomes = co_await store_.Commit(operations);
    const bool repeated = !outcomes.ok();
    while (!outcomes.ok() && !IsPermanent(outcomes.status()) &&
           loop.Now() < deadline) {
      co_await Sleep(RetryDelay());
      outcomes = co_await store_.Commit(operations);
    }
    for (size_t i = 0; i < operations.size(); ++i) {
      callbacks[i](
          outcomes.ok()
              ? Interpret(operations[i], std::move((*outcomes)[i]), repeated)
              : absl::UnavailableError(outcomes.status().message()));
    }
  }
}

}  // namespace pinwheel::internal::inline cluster
