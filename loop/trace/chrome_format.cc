#include "pinwheel/loop/trace/chrome_format.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <unordered_map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "pinwheel/loop/trace/span.h"

namespace pinwheel {
namespace {

using Json = nlohmann::json;

std::string SpanId(uint64_t span) {
  return absl::StrCat(absl::Hex(span, absl::kZeroPad16));
}

double Microseconds(Duration time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

// Serialises events one at a time, because a JSON tree of all of them would
// take many times more memory than the text.
class Writer {
 public:
  explicit Writer(TimePoint origin) : origin_(origin) {}

  void NameThread(const RecordedSpan::Thread& thread) {
    Write({{"ph", "M"},
           {"name", "thread_name"},
           {"tid", thread.id},
           {"args", {{"name", thread.name.data()}}}});
  }

  // The format requires complete ("X") events on one thread to nest. Only spans
  // that never suspend, those of an actor's turn, are sure to. Any other span
  // is written as a pair of asynchronous events, plus a 1 ns complete event on
  // the thread, to which flow arrows can attach.
  void WriteSpan(const RecordedSpan& span) {
    Json details = {{"trace", TraceId(span.context)},
                    {"span", SpanId(span.context.span)}};
    if (span.parent != 0) details["parent"] = SpanId(span.parent);
    Duration length = Duration(1);
    if (span.actor.empty()) {
      const Json id = SpanId(span.context.span);
      WriteAt(span, span.start, {{"ph", "b"}, {"id", id}, {"args", details}});
      WriteAt(span, span.end, {{"ph", "e"}, {"id", id}});
    } else {
      details["actor"] = span.actor;
      length = std::max(length, span.end - span.start);
    }
    WriteAt(span, span.start,
            {{"ph", "X"}, {"dur", Microseconds(length)}, {"args", details}});
  }

  void WriteArrow(const RecordedSpan& from, const RecordedSpan& to) {
    Json event = {{"ph", "s"}, {"id", ++arrows_}, {"name", "causes"}};
    WriteAt(from, from.start, event);
    event.update({{"ph", "f"}, {"bp", "e"}});
    WriteAt(to, to.start, event);
  }

  std::string Finish(uint64_t dropped) && {
    absl::StrAppend(&text_, "\n],\"displayTimeUnit\":\"ns\",",
                    "\"otherData\":{\"dropped_spans\":", dropped, "}}\n");
    return std::move(text_);
  }

 private:
  void WriteAt(const RecordedSpan& span, TimePoint time, Json event) {
    event.emplace("name", span.name);
    event["cat"] = "pinwheel";
    event["tid"] = span.thread.id;
    event["ts"] = Microseconds(time - origin_);
    Write(std::move(event));
  }

  void Write(Json event) {
    event["pid"] = process_;
    text_ += std::exchange(separator_, ",\n");
    text_ += event.dump(-1, ' ', false, Json::error_handler_t::replace);
  }

  const TimePoint origin_;
  const int process_ = getpid();
  uint64_t arrows_ = 0;
  const char* separator_ = "\n";
  std::string text_ = "{\"traceEvents\":[";
};

}  // namespace

std::string ToChromeFormat(const RecordedSpans& recorded) {
  TimePoint origin = TimePoint::max();
  std::map<int, RecordedSpan::Thread> threads;
  std::unordered_map<uint64_t, const RecordedSpan*> by_id;
  for (const RecordedSpan& span : recorded.spans) {
    origin = std::min(origin, span.start);
    threads[span.thread.id] = span.thread;
    by_id[span.context.span] = &span;
  }

  Writer writer(origin);
  for (const auto& [id, thread] : threads) writer.NameThread(thread);
  for (const RecordedSpan& span : recorded.spans) writer.WriteSpan(span);
  for (const RecordedSpan& span : recorded.spans) {
    if (const auto parent = by_id.find(span.parent); parent != by_id.end()) {
      writer.WriteArrow(*parent->second, span);
    }
  }
  return std::move(writer).Finish(recorded.dropped);
}

}  // namespace pinwheel
