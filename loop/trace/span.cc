#include "pinwheel/loop/trace/span.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/loop/internal/loop_internals.h"
#include "pinwheel/loop/trace/recording.h"

namespace pinwheel {
namespace {

constexpr uint8_t kSampled = 1;

// Never returns zero, which means "no id".
uint64_t NewId(EventLoop& loop) { return std::max<uint64_t>(loop.Random(), 1); }

const RecordedSpan::Thread& ThisThread() {
  thread_local const RecordedSpan::Thread thread = [] {
    RecordedSpan::Thread self = {.id = gettid()};
    pthread_getname_np(pthread_self(), self.name.data(), self.name.size());
    return self;
  }();
  return thread;
}

}  // namespace

std::optional<TraceContext> CurrentTrace() {
  EventLoop* loop = EventLoop::Current();
  if (loop == nullptr) return {};
  const TraceContext* trace = LoopInternals(*loop).activity().trace;
  return trace == nullptr ? std::nullopt : std::optional(*trace);
}

std::string TraceId(const TraceContext& trace) {
  return absl::StrCat(absl::Hex(trace.trace_high, absl::kZeroPad16),
                      absl::Hex(trace.trace_low, absl::kZeroPad16));
}

Span::Span(std::string_view name, IfUntraced if_untraced) {
  if (const std::optional<TraceContext> parent = CurrentTrace()) {
    Begin(name, *parent);
  } else if (if_untraced == kStartTrace) {
    EventLoop& loop = EventLoop::Here();
    Begin(name, {.trace_high = NewId(loop),
                 .trace_low = NewId(loop),
                 .flags = kSampled});
  }
}

Span::Span(std::string_view name, const TraceContext& parent) {
  Begin(name, parent);
}

void Span::Begin(std::string_view name, const TraceContext& parent) {
  EventLoop& loop = EventLoop::Here();
  context_ = parent;
  context_.span = NewId(loop);
  if (TraceRecording::AnyActive()) {
    record_ = std::make_unique<RecordedSpan>(RecordedSpan{
        .name = std::string(name.substr(0, TraceRecording::kMaxNameBytes)),
        .context = context_,
        .parent = parent.span,
        .thread = ThisThread(),
        .start = loop.platform().Now()});
  }

  loop_ = &loop;
  outer_ = std::exchange(LoopInternals(loop).activity().trace, &context_);
}

void Span::MarkAsTurn(std::string actor) {
  if (record_ != nullptr) record_->actor = std::move(actor);
}

Span::~Span() {
  if (loop_ == nullptr) return;
  internal::Activity& activity = LoopInternals(*loop_).activity();
  // When a suspended coroutine is cancelled, its span is destroyed while some
  // other context is current, and that one must stay in place.
  if (activity.trace == &context_) activity.trace = outer_;
  if (record_ != nullptr) {
    record_->end = loop_->platform().Now();
    TraceRecording::Add(*record_);
  }
}

}  // namespace pinwheel
