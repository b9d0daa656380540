// Collects the spans of every trace in the process, with one for each traced
// message that an actor handles.
//
//   TraceRecording recording;
//   RunTheWork();
//   std::ofstream("trace.json") << ToChromeFormat(recording.Finish());

#ifndef PINWHEEL_LOOP_TRACE_RECORDING_H_
#define PINWHEEL_LOOP_TRACE_RECORDING_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>

#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/internal/activity.h"

namespace pinwheel {

struct RecordedSpan {
  struct Thread {
    int id = 0;
    std::array<char, 16> name = {};  // Ends with a zero.
  };

  std::string name;
  // The actor whose handler this span covers. Empty for a span that you
  // created, which may last across suspensions.
  std::string actor;
  TraceContext context;
  // The id of the parent span, or zero.
  uint64_t parent = 0;
  Thread thread;
  TimePoint start;
  TimePoint end;
};

struct RecordedSpans {
  std::deque<RecordedSpan> spans;  // In the order of their ends.
  uint64_t dropped = 0;            // Those that came after the limit.
};

// Any thread may make one. Several can run at once, and each gets every span.
class TraceRecording {
 public:
  static constexpr size_t kDefaultMaxSpans = 100'000;
  // A longer name is cut.
  static constexpr size_t kMaxNameBytes = 256;

  explicit TraceRecording(size_t max_spans = kDefaultMaxSpans);
  TraceRecording(const TraceRecording&) = delete;
  TraceRecording& operator=(const TraceRecording&) = delete;
  ~TraceRecording();

  // Stops, and gives the spans that both began and ended while recording.
  RecordedSpans Finish();

  static bool AnyActive();

 private:
  friend class Span;

  static void Add(const RecordedSpan& span);

  const size_t max_spans_;
  RecordedSpans recorded_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_TRACE_RECORDING_H_
