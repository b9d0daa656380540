#include "pinwheel/loop/metrics/internal/cells.h"

#include <array>
#include <atomic>
#include <utility>

namespace pinwheel::metrics::internal {
namespace {

constexpr uint32_t kCellsPerChunk = 512;

struct alignas(64) Chunk {
  std::array<std::atomic<double>, kCellsPerChunk> cells = {};
};

// One thread's cells. Tables are never freed. When a thread exits, its table
// keeps its totals and is reused by the next thread that needs one.
struct Table {
  // Written only by the thread that has set `taken`.
  std::array<std::atomic<Chunk*>, kMaxCells / kCellsPerChunk> chunks = {};
  std::atomic<bool> taken = true;
  Table* next = nullptr;
};

constinit std::atomic<Table*> tables = nullptr;
constinit thread_local Table* own_table = nullptr;

struct TableReleaser {
  ~TableReleaser() { std::exchange(own_table, nullptr)->taken = false; }
};

Table* TakeTable() {
  // If another thread-local's destructor updates a metric after `releaser` has
  // been destroyed, the table that it takes is never released.
  thread_local const TableReleaser releaser;
  for (Table* table = tables; table != nullptr; table = table->next) {
    if (!table->taken.exchange(true)) return table;
  }
  auto* table = new Table{.next = tables};
  while (!tables.compare_exchange_weak(table->next, table)) {
  }
  return table;
}

}  // namespace

void AddToCell(uint32_t cell, double amount) {
  if (own_table == nullptr) [[unlikely]] {
    own_table = TakeTable();
  }
  std::atomic<Chunk*>& slot = own_table->chunks[cell / kCellsPerChunk];
  Chunk* chunk = slot.load(std::memory_order_relaxed);
  if (chunk == nullptr) [[unlikely]] {
    chunk = new Chunk;
    slot.store(chunk, std::memory_order_release);
  }
  std::atomic<double>& total = chunk->cells[cell % kCellsPerChunk];
  total.store(total.load(std::memory_order_relaxed) + amount,
              std::memory_order_relaxed);
}

double SumOfCell(uint32_t cell) {
  double sum = 0;
  for (const Table* table = tables; table != nullptr; table = table->next) {
    if (const Chunk* chunk = table->chunks[cell / kCellsPerChunk]) {
      sum += chunk->cells[cell % kCellsPerChunk];
    }
  }
  return sum;
}

}  // namespace pinwheel::metrics::internal
