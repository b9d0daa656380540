// A named stretch of work in a trace. While it lasts, its context goes along
// with whatever the code sends, asks, starts or requests over HTTP.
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

#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/internal/activity.h"

namespace pinwheel {

struct RecordedSpan;

// The context in which the calling code runs, if it is being traced.
std::optional<TraceContext> CurrentTrace();

// The 32 hexadecimal digits that name a trace, for logs.
std::string TraceId(const TraceContext& trace);

class [[nodiscard]] Span {
 public:
  // What to do when the calling code is in no trace.
  enum IfUntraced : bool { kDoNothing, kStartTrace };

  explicit Span(std::string_view name, IfUntraced if_untraced = kDoNothing);
  // Continues a trace that came by some way of your own.
  Span(std::string_view name, const TraceContext& parent);
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span();

  // Says that `actor` does this work, with no suspension. The actor layer does
  // so for each traced message.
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
