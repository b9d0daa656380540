// The small pieces of HTTP's syntax.

#ifndef PINWHEEL_NET_HTTP_INTERNAL_TEXT_H_
#define PINWHEEL_NET_HTTP_INTERNAL_TEXT_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "pinwheel/loop/pool_allocator.h"

namespace pinwheel::internal::http {

// A string that uses the pool allocator, for text that is allocated and freed
// with every request.
using PooledString =
    std::basic_string<char, std::char_traits<char>, PoolAllocator<char>>;

inline bool SameIgnoringCase(std::string_view a, std::string_view b) {
  return a.size() == b.size() &&
         absl::EqualsIgnoreCase({a.data(), a.size()}, {b.data(), b.size()});
}

// Returns the text before the first `separator`, or all of it if there is none.
// Removes that text and the separator from `text`.
inline std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(head.size() + (head.size() < text.size() ? 1 : 0));
  return head;
}

// Without white space at either end.
std::string_view Trim(std::string_view text);

// Whether `text` is an HTTP token, which a method or a header's name must be.
bool IsToken(std::string_view text);

// In quotes, escaped and cut short, for an error message.
std::string Quote(std::string_view text);

// A "%" that is not followed by two hexadecimal digits is left as it is.
std::string PercentDecode(std::string_view text);
// Encodes every byte for which `keep` is false.
std::string PercentEncode(std::string_view text, bool (*keep)(unsigned char));

}  // namespace pinwheel::internal::http

#endif  // PINWHEEL_NET_HTTP_INTERNAL_TEXT_H_
