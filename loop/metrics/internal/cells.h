// The storage behind counters and histograms. A cell is a total that is
// identified by a number. Each thread adds to its own copy of the cell, and
// reading it sums the copies.

#ifndef PINWHEEL_LOOP_METRICS_INTERNAL_CELLS_H_
#define PINWHEEL_LOOP_METRICS_INTERNAL_CELLS_H_

#include <cstdint>

namespace pinwheel::metrics::internal {

inline constexpr uint32_t kMaxCells = 262'144;

// `cell` is below kMaxCells.
void AddToCell(uint32_t cell, double amount);

// The sum over all threads, including those that have exited.
double SumOfCell(uint32_t cell);

}  // namespace pinwheel::metrics::internal

#endif  // PINWHEEL_LOOP_METRICS_INTERNAL_CELLS_H_
