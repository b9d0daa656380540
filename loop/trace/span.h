// A Span is a named piece of work in a trace. While it exists, its context is
// passed on with every message, request, coroutine and HTTP request that the
// code starts.
// EventLoop's own Post, Start and timer methods do not pass it on.
//
//   Task<> On(Checkout checkout) {
//     const Span span("checkout", Span::kStartTrace);
//     co_await stock_.Ask(Reserve{checkout.item});  // Handled in this trace.
//   }
//
// Make it a local variable, in code that runs on a loop. It may last across
// co_await.

#ifndef PINWHEEL_LOOP_TRACE_SPAN_H_
#define PINWHEEL_LOOP_TRACE_SPAN_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/internal/loop_internals.h"
#include "pinwheel/loop/trace_context.h"

namespace pinwheel {

struct RecordedSpan;

// The context in which the calling code runs, if it is being traced.
std::optional<TraceContext> CurrentTrace();

// The 32 hexadecimal digits that name a trace, for logs.
std::string TraceId(const TraceContext& trace);

// Makes a saved or received context the current one for a scope, without
// beginning a span. With std::nullopt, the code in the scope is not traced. Use
// it on a loop's thread. Unlike a Span, it must not last across co_await.
//
//   void OnRequest(Request request) {
//     const TraceScope scope(request.trace);
//     handler_.Send(std::move(request));  // Handled in the request's trace.
//   }
class [[nodiscard]] TraceScope {
 public:
  explicit TraceScope(const std::optional<TraceContext>& context)
      : context_(context),
        current_(LoopInternals(EventLoop::Here()).activity().trace),
        outer_(std::exchange(current_, context_ ? &*context_ : nullptr)) {}
  TraceScope(const TraceScope&) = delete;
  TraceScope& operator=(const TraceScope&) = delete;
  ~TraceScope() { current_ = outer_; }

 private:
  const std::optional<TraceContext> context_;
  const TraceContext*& current_;
  const TraceContext* const outer_;
};

class [[nodiscard]] Span {
 public:
  // What to do when the calling code is in no trace.
  enum IfUntraced : bool { kDoNothing, kStartTrace };

  explicit Span(std::string_view name, IfUntraced if_untraced = kDoNothing);
  // Begins a child of `parent`, for a context that you received by your own
  // means.
  Span(std::string_view name, const TraceContext& parent);
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span();

  // Marks the span as one turn of `actor`: a run of its handler with no
  // suspension. The actor layer calls this for each traced message.
  void MarkAsTurn(std::string actor);

 private:
  void Begin(std::string_view name, const TraceContext& parent);

  EventLoop* loop_ = nullptr;  // Null if the span does nothing.
  TraceContext context_;
  const TraceContext* outer_ = nullptr;
  std::unique_ptr<RecordedSpan> record_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_TRACE_SPAN_H_
