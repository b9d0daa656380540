// The work that one connection hands to one shard at a time, and its results.

#ifndef PINWHEEL_EXAMPLES_KV_SERVICE_BATCH_H_
#define PINWHEEL_EXAMPLES_KV_SERVICE_BATCH_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pinwheel/examples/kv_service/resp.h"

namespace kv {

// What a command does to one key.
struct Operation {
  enum Kind : uint8_t {
    // These write a reply.
    kGet,
    kSet,        // `number` is the time to live in milliseconds, or zero.
    kIncrement,  // By `number`.
    kExpire,     // After `number` milliseconds.
    kTimeToLive,
    // These are parts of commands that span shards. They write nothing, and all
    // but the first add to the tally.
    kPut,
    kDelete,
    kExists,
    kCountKeys,
  };

  uint64_t hash;
  int64_t number;
  // The key and then the value, in Batch::arguments.
  uint32_t offset;
  uint32_t key_size;
  uint32_t value_size;
  Kind kind;

  // The shard sets these two: the size of the batch's replies and its tally,
  // once this operation is done.
  uint32_t replies_end = 0;
  uint32_t tally = 0;
};

struct Batch {
  // A long value is not copied, and belongs at `offset` in the replies.
  struct SharedValue {
    size_t offset;
    std::shared_ptr<const std::string> bytes;
  };

  std::string_view key(const Operation& operation) const {
    return arguments.view(operation.offset, operation.key_size);
  }
  std::string_view value(const Operation& operation) const {
    return arguments.view(operation.offset + operation.key_size,
                          operation.value_size);
  }

  size_t shard = 0;
  std::vector<Operation> operations;
  Buffer arguments;
  Buffer replies;
  std::vector<SharedValue> shared_values;
};

}  // namespace kv

#endif  // PINWHEEL_EXAMPLES_KV_SERVICE_BATCH_H_
