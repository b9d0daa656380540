// The small pieces of HTTP's syntax.

#ifndef PINWHEEL_NET_HTTP_INTERNAL_TEXT_H_
#define PINWHEEL_NET_HTTP_INTERNAL_TEXT_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "pinwheel/loop/pool_allocator.h"

namespace pinwheel::internal::http {

// For text that every request makes and drops.
using PooledString =
    std::basic_string<char, std::char_traits<char>, PoolAllocator<char>>;

inline bool SameIgnoringCase(std::string_view a, std::string_view b) {
  return a.size() == b.size() &&
         absl::EqualsIgnoreCase({a.data(), a.size()}, {b.data(), b.size()});
}

// Takes what precedes the first `separator`, or everything, off `text`, and the
// separator too.
inline std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(head.size() + (head.size() < text.size() ? 1 : 0));
  return head;
}

// Without white space at either end.
std::string_view Trim(std::string_view text);

// Whether it can be a method or the name of a header.
bool IsToken(std::string_view text);

// In quotes, escaped and cut short, for an error message.
std::string Quote(std::string_view text);

// A "%" that no two hexadecimal digits follow stands for itself.
std::string PercentDecode(std::string_view text);
// Encodes every byte for which `keep` is false.
std::string PercentEncode(std::string_view text, bool (*keep)(unsigned char));

}  // namespace pinwheel::internal::http

#endif  // PINWHEEL_NET_HTTP_INTERNAL_TEXT_H_
