// The settings and limits of an HttpClient.
//
//   HttpClient client({.timeout = 5s});

#ifndef PINWHEEL_NET_HTTP_CLIENT_OPTIONS_H_
#define PINWHEEL_NET_HTTP_CLIENT_OPTIONS_H_

#include <chrono>
#include <cstddef>
#include <optional>

#include "pinwheel/loop/clock.h"
#include "pinwheel/net/dialer.h"
#include "pinwheel/net/tls/tls.h"

namespace pinwheel {

struct HttpClientOptions {
  // For https. By default the system's authorities are trusted.
  std::optional<TlsContext> tls = {};
  // The URL's scheme decides `dial.stream.transport`. The resolver is
  // DnsResolver() unless one is set.
  DialOptions dial = {};
  // The limit from the start of a request until its result. Time spent
  // streaming a request's body does not count. During that time, this is
  // instead how long the server may go without accepting any of the body.
  Duration timeout = std::chrono::seconds(30);
  size_t max_head_bytes = size_t{64} << 10;
  // Applies to Fetch, Get and Post, but not to Open.
  size_t max_body_bytes = size_t{64} << 20;
  // How many unused connections to keep for each server, and for how long.
  size_t max_idle_connections = 64;
  Duration idle_timeout = std::chrono::seconds(30);
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_HTTP_CLIENT_OPTIONS_H_
