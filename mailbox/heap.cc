#include "pinwheel/mailbox/heap.h"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>

namespace pinwheel::mailbox {
namespace {

constexpr int64_t kWorthTrimming = int64_t{16} << 20;

// Any thread adds to it, and the one that resets it trims.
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
  // A fragmented heap is slow to trim. The next trim then waits until this one
  // has cost no more than a nanosecond for each byte of surplus.
  const std::chrono::nanoseconds took =
      std::chrono::steady_clock::now() - start;
  surplus -= std::max<int64_t>(took.count() - bytes, 0);
}

}  // namespace pinwheel::mailbox
