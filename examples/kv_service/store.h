// One shard's keys. Times are in milliseconds, on any clock that is past zero.

#ifndef PINWHEEL_EXAMPLES_KV_SERVICE_STORE_H_
#define PINWHEEL_EXAMPLES_KV_SERVICE_STORE_H_

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/btree_set.h"
#include "pinwheel/examples/kv_service/batch.h"
#include "pinwheel/examples/kv_service/table.h"

namespace kv {

class Store {
 public:
  // Does the operations in order, and leaves the results in the batch.
  void Execute(Batch& batch, int64_t now);

  // When a key next expires.
  std::optional<int64_t> next_expiry() const {
    if (expiries_.empty()) return std::nullopt;
    return expiries_.begin()->first;
  }
  // Removes expired keys, but few enough that the loop is not held up.
  void RemoveExpired(int64_t now);

 private:
  using Slot = Table::Slot;

  // Returns what the operation adds to the tally.
  size_t Apply(const Operation& operation, Batch& batch, int64_t now);
  void Increment(Slot& slot, const Operation& operation, Batch& batch);
  // An empty slot if the key has expired.
  Slot& Find(uint64_t hash, std::string_view key, int64_t now);
  void Put(Slot& slot, uint64_t hash, std::string_view key,
           std::string_view value, int64_t expiry);
  void Erase(Slot& slot);
  void SetExpiry(Entry& entry, int64_t expiry);

  Table table_;
  absl::btree_set<std::pair<int64_t, Entry*>> expiries_;
};

}  // namespace kv

#endif  // PINWHEEL_EXAMPLES_KV_SERVICE_STORE_H_
