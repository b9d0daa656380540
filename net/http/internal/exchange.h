// One request to a server, and the rules for its response. It waits for
// nothing.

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

  // The response to send for a handler's result. An error, or a response that
  // cannot be sent, gives one that says so.
  HttpResponse ResponseFor(HttpResult result) const;

  // Writes all but `response.stream`, which it drops if no body may be sent.
  // It clears `keep_alive` if the connection has to close afterwards.
  void Write(HttpResponse& response, HttpWriter& writer);

  // A handler may take this.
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
