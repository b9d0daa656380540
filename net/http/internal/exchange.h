// The state of one request to a server, and the rules for writing its response.
// Nothing here waits or uses coroutines.

#ifndef PINWHEEL_NET_HTTP_INTERNAL_EXCHANGE_H_
#define PINWHEEL_NET_HTTP_INTERNAL_EXCHANGE_H_

#include <cstddef>
#include <optional>

#include "absl/status/status.h"
#include "pinwheel/loop/pool_allocator.h"
#include "pinwheel/loop/trace_context.h"
#include "pinwheel/net/http/internal/parser.h"
#include "pinwheel/net/http/internal/writer.h"
#include "pinwheel/net/http/message.h"
#include "pinwheel/net/http/routes.h"
#include "pinwheel/net/http/server_options.h"

namespace pinwheel::internal::http {

inline constexpr HttpError kBodyTooLarge = {413, "the body is too large"};
inline constexpr HttpError kRequestTooSlow = {408, "the request took too long"};

// What every connection of a server shares. It does not change.
struct ServerConfig {
  HttpRoutes routes;
  HttpServerOptions options;
};

// Logs a failure that is a handler's or the server's, and not the client's.
void LogRouteFailure(const Route& route, const absl::Status& failure);

struct Exchange : PoolAllocated {
  // Fills in everything from a request's head, or gives the reason to refuse
  // it.
  HttpError Begin(const HttpHead& head, const ServerConfig& config);

  // Returns the response to send for a handler's result. If the result is an
  // error or an invalid response, this returns an error response instead.
  HttpResponse ResponseFor(HttpResult result) const;

  // Writes the response's head and `body`, but not its `stream`. If the
  // response must not have a body, it clears both. It sets `keep_alive` to
  // false if the connection has to close afterwards.
  void Write(HttpResponse& response, HttpWriter& writer);

  // This is moved into the handler, so do not rely on it after the handler has
  // been called.
  HttpRequest request;
  const Route* route = nullptr;
  size_t max_body_bytes = 0;
  std::optional<TraceContext> trace;
  bool is_head = false;
  bool is_1_1 = true;
  bool keep_alive = false;
  bool expects_continue = false;
};

}  // namespace pinwheel::internal::http

#endif  // PINWHEEL_NET_HTTP_INTERNAL_EXCHANGE_H_
