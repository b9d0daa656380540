// What is passed along so that work in many places shows as one trace. See
// trace/span.h for how to begin one.

#ifndef PINWHEEL_LOOP_TRACE_CONTEXT_H_
#define PINWHEEL_LOOP_TRACE_CONTEXT_H_

#include <cstdint>

namespace pinwheel {

// Identifies a distributed trace and a span in it, as W3C Trace Context does.
struct TraceContext {
  uint64_t trace_high = 0;
  uint64_t trace_low = 0;
  uint64_t span = 0;
  uint8_t flags = 0;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_TRACE_CONTEXT_H_
