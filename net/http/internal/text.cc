#include "pinwheel/net/http/internal/text.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"

namespace pinwheel::internal::http {

std::string_view Trim(std::string_view text) {
  const absl::string_view trimmed =
      absl::StripAsciiWhitespace({text.data(), text.size()});
  return {trimmed.data(), trimmed.size()};
}

bool IsToken(std::string_view text) {
  constexpr std::string_view kMarks = "-!#$%&'*+.^_`|~";
  return !text.empty() && std::ranges::all_of(text, [=](char c) {
    return absl::ascii_isalnum(c) || kMarks.find(c) != std::string_view::npos;
  });
}

std::string Quote(std::string_view text) {
  constexpr size_t kLongest = 200;
  return "\"" + absl::CEscape(std::string(text.substr(0, kLongest))) + "\"";
}

std::string PercentDecode(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    const char* const at = text.data() + i;
    unsigned char byte = 0;
    if (*at == '%' && i + 2 < text.size() &&
        std::from_chars(at + 1, at + 3, byte, 16).ptr == at + 3) {
      decoded += static_cast<char>(byte);
      i += 2;
    } else {
      decoded += *at;
    }
  }
  return decoded;
}

std::string PercentEncode(std::string_view text, bool (*keep)(unsigned char)) {
  constexpr char kDigits[] = "0123456789ABCDEF";
  std::string encoded;
  for (const unsigned char byte : text) {
    if (keep(byte)) {
      encoded += static_cast<char>(byte);
    } else {
      encoded += {'%', kDigits[byte / 16], kDigits[byte % 16]};
    }
  }
  return encoded;
}

}  // namespace pinwheel::internal::http
