#include "pinwheel/loop/metrics/text_format.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>

namespace pinwheel::metrics {
namespace {

// The length of the UTF-8 character that opens `text`, or zero if none does.
size_t CharacterLength(std::string_view text) {
  constexpr std::array<uint32_t, 5> kLeastOfLength = {0, 0, 0x80, 0x800,
                                                      0x10000};
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t length = std::countl_one(lead);
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  uint32_t code = lead & (0x7f >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = (code << 6) | (byte & 0x3f);
  }
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  const bool in_range = code >= kLeastOfLength[length] && code <= 0x10ffff;
  return in_range && !surrogate ? length : 0;
}

void AppendEscaped(std::string& out, std::string_view text, bool quoted) {
  while (!text.empty()) {
    const size_t length = CharacterLength(text);
    if (length == 0) {
      out += "\uFFFD";
    } else if (text[0] == '\n') {
      out += "\\n";
    } else {
      if (text[0] == '\\' || (quoted && text[0] == '"')) out += '\\';
      out += text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
}

}  // namespace

std::string FormatValue(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "+Inf" : "-Inf";
  std::array<char, 32> digits;
  const bool whole = std::abs(value) < 1e15 && value == std::trunc(value);
  const std::to_chars_result result = std::to_chars(
      digits.data(), digits.data() + digits.size(), value,
      whole ? std::chars_format::fixed : std::chars_format::general);
  return {digits.data(), result.ptr};
}

std::string FormatLabel(std::string_view name, std::string_view value) {
  std::string label = std::string(name) + "=\"";
  AppendEscaped(label, value, /*quoted=*/true);
  return label + '"';
}

void AppendHeading(std::string& text, std::string_view name,
                   std::string_view type, std::string_view help) {
  text.append("# HELP ").append(name).append(" ");
  AppendEscaped(text, help, /*quoted=*/false);
  text.append("\n# TYPE ").append(name).append(" ").append(type).append("\n");
}

void AppendSample(std::string& text, std::string_view name,
                  std::string_view labels, double value) {
  text.append(name);
  if (!labels.empty()) text.append("{").append(labels).append("}");
  text.append(" ").append(FormatValue(value)).append("\n");
}

}  // namespace pinwheel::metrics
