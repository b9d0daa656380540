#include "pinwheel/mailbox/heap.h"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>

namespace pinwheel::mailbox {
namespace {

constexpr int64_t kWorthTrimming = int64_t{16} << 20;

// Bytes freed since the last trim. Any thread may add to it, and the thread
// that resets it to zero does the trim.
constinit std::atomic<int64_t> surplus = 0;

}  // namespace

void NoteSurplus(size_t bytes) {
  surplus.fetch_add(bytes, std::memory_order_relaxed);
}

void TrimHeapAfterBurst() {
  int64_t bytes = surplus.load(std::memory_order_relaxed);
  if (bytes < kWorthTrimming || !surplus.compare_exchange_strong(bytes, 0)) {
    return;
  }
  const auto start = std::chrono::steady_clock::now();
  malloc_trim(0);
  // A fragmented heap is slow to trim. To keep the average cost under a
  // nanosecond for each byte freed, any time above that is subtracted from the
  // count, which postpones the next trim.
  const std::chrono::nanoseconds took =
      std::chrono::steady_clock::now() - start;
  surplus -= std::max<int64_t>(took.count() - bytes, 0);
}

}  // namespace pinwheel::mailbox
