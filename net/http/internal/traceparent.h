// Parses and formats the "traceparent" header of W3C Trace Context.

#ifndef PINWHEEL_NET_HTTP_INTERNAL_TRACEPARENT_H_
#define PINWHEEL_NET_HTTP_INTERNAL_TRACEPARENT_H_

#include <optional>
#include <string>
#include <string_view>

#include "pinwheel/loop/trace_context.h"

namespace pinwheel::internal::http {

// Returns std::nullopt for a malformed value, which the standard says to
// ignore.
std::optional<TraceContext> ParseTraceparent(std::string_view text);

std::string FormatTraceparent(const TraceContext& trace);

}  // namespace pinwheel::internal::http

#endif  // PINWHEEL_NET_HTTP_INTERNAL_TRACEPARENT_H_
