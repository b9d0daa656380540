#include "pinwheel/loop/trace/recording.h"

#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

namespace pinwheel {
namespace {

struct Active {
  std::mutex mutex;  // Also guards what the recordings hold.
  std::vector<TraceRecording*> recordings;
};

Active& GetActive() {
  static auto* const active = new Active;
  return *active;
}

// Written under the mutex.
constinit std::atomic<bool> any_active = false;

}  // namespace

TraceRecording::TraceRecording(size_t max_spans) : max_spans_(max_spans) {
  Active& active = GetActive();
  const std::lock_guard lock(active.mutex);
  active.recordings.push_back(this);
  any_active = true;
}

TraceRecording::~TraceRecording() { Finish(); }

RecordedSpans TraceRecording::Finish() {
  Active& active = GetActive();
  const std::lock_guard lock(active.mutex);
  std::erase(active.recordings, this);
  any_active = !active.recordings.empty();
  return std::exchange(recorded_, {});
}

bool TraceRecording::AnyActive() {
  return any_active.load(std::memory_order_relaxed);
}

void TraceRecording::Add(const RecordedSpan& span) {
  Active& active = GetActive();
  const std::lock_guard lock(active.mutex);
  for (TraceRecording* recording : active.recordings) {
    RecordedSpans& recorded = recording->recorded_;
    if (recorded.spans.size() < recording->max_spans_) {
      recorded.spans.push_back(span);
    } else {
      ++recorded.dropped;
    }
  }
}

}  // namespace pinwheel
