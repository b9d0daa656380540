// Writes a recording in Chrome's trace event format, which Perfetto opens.
//
//   std::ofstream("trace.json") << ToChromeFormat(recording.Finish());
//
// Each loop is a track that shows its actors handling messages, and arrows lead
// from a span to those that it caused. Spans that you create may overlap, so
// they get additional tracks.

#ifndef PINWHEEL_LOOP_TRACE_CHROME_FORMAT_H_
#define PINWHEEL_LOOP_TRACE_CHROME_FORMAT_H_

#include <string>

#include "pinwheel/loop/trace/recording.h"

namespace pinwheel {

std::string ToChromeFormat(const RecordedSpans& recorded);

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_TRACE_CHROME_FORMAT_H_
