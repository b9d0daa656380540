// An absolute http, https, ws or wss URL.

#ifndef PINWHEEL_NET_HTTP_INTERNAL_URL_H_
#define PINWHEEL_NET_HTTP_INTERNAL_URL_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace pinwheel::internal::http {

struct Url {
  // Drops the fragment, and encodes spaces and bytes beyond ASCII.
  static absl::StatusOr<Url> Parse(std::string_view text);

  bool secure = false;
  std::string authority;  // As in a Host header.
  std::string address;    // Always with a port.
  std::string target;     // The path and the query.
};

}  // namespace pinwheel::internal::http

#endif  // PINWHEEL_NET_HTTP_INTERNAL_URL_H_
