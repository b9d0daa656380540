// The limits and timeouts of an HTTP server. kForever turns a timeout off.

#ifndef PINWHEEL_NET_HTTP_SERVER_OPTIONS_H_
#define PINWHEEL_NET_HTTP_SERVER_OPTIONS_H_

#include <chrono>
#include <cstddef>

#include "pinwheel/loop/clock.h"
#include "pinwheel/net/acceptor.h"

namespace pinwheel {

struct HttpServerOptions {
  // For HTTPS, set `listen.stream.transport` to a TlsContext.
  ListenOptions listen = {};

  // The limit for the request line and the headers together. A request that
  // exceeds it gets status 414 or 431.
  size_t max_head_bytes = size_t{64} << 10;
  // A request with a larger body gets status 413.
  size_t max_body_bytes = size_t{16} << 20;

  // The limit from a request's first byte to the end of its headers. A slower
  // request gets status 408.
  Duration head_timeout = std::chrono::seconds(30);
  // The limit for each 16 KiB of a body, or for each piece of a streamed body.
  // A slower request gets status 408.
  Duration body_timeout = std::chrono::seconds(30);
  // The connection is closed when it has had no request for this long.
  Duration idle_timeout = std::chrono::seconds(75);
  // It is aborted when the client has taken no output for this long.
  Duration write_timeout = std::chrono::seconds(60);
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_HTTP_SERVER_OPTIONS_H_
