#include "pinwheel/net/http/internal/traceparent.h"

#include <charconv>
#include <cstdint>

#include "absl/strings/str_cat.h"

namespace pinwheel::internal::http {

std::optional<TraceContext> ParseTraceparent(std::string_view text) {
  constexpr std::string_view kShape =
      "xx-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx";
  if (text.size() < kShape.size() || text.starts_with("ff")) return {};
  for (size_t i = 0; i < kShape.size(); ++i) {
    const char c = text[i];
    const bool is_digit = (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
    if (kShape[i] == '-' ? c != '-' : !is_digit) return {};
  }
  // Only a later version may have more fields.
  if (text.size() > kShape.size() &&
      (text.starts_with("00") || text[kShape.size()] != '-')) {
    return {};
  }
  const auto number = [text](size_t from, size_t digits) {
    uint64_t value = 0;
    std::from_chars(text.data() + from, text.data() + from + digits, value, 16);
    return value;
  };
  const TraceContext trace = {.trace_high = number(3, 16),
                              .trace_low = number(19, 16),
                              .span = number(36, 16),
                              .flags = static_cast<uint8_t>(number(53, 2))};
  if ((trace.trace_high | trace.trace_low) == 0 || trace.span == 0) return {};
  return trace;
}

std::string FormatTraceparent(const TraceContext& trace) {
  return absl::StrCat("00-", absl::Hex(trace.trace_high, absl::kZeroPad16),
                      absl::Hex(trace.trace_low, absl::kZeroPad16), "-",
                      absl::Hex(trace.span, absl::kZeroPad16), "-",
                      absl::Hex(trace.flags, absl::kZeroPad2));
}

}  // namespace pinwheel::internal::http
