// Numbered totals, of which each thread has its own copy to add to.

#ifndef PINWHEEL_LOOP_METRICS_INTERNAL_CELLS_H_
#define PINWHEEL_LOOP_METRICS_INTERNAL_CELLS_H_

#include <cstdint>

namespace pinwheel::metrics::internal {

// `cell` is below kMaxValues.
void AddToCell(uint32_t cell, double amount);

// Over all threads, with those that have ended.
double SumOfCell(uint32_t cell);

}  // namespace pinwheel::metrics::internal

#endif  // PINWHEEL_LOOP_METRICS_INTERNAL_CELLS_H_
