// Which handler answers which request.
//
//   HttpRoutes routes;
//   routes.Get("/users/{id}", [](const HttpRequest& request) {
//     return HttpResponse::Text("user " + request.Param("id"));
//   });
//   routes.Post("/orders", orders);  // A Ref whose protocol has HttpRequest.
//
// In a pattern, {name} matches one segment of the path, and a final {name...}
// matches all the rest. A literal segment takes precedence over both.

#ifndef PINWHEEL_NET_HTTP_ROUTES_H_
#define PINWHEEL_NET_HTTP_ROUTES_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/net/http/message.h"

namespace pinwheel {

struct RouteOptions {
  // In place of the server's limit.
  std::optional<size_t> max_body_bytes = {};
  // The handler starts when the head has arrived, and finds the body in
  // HttpRequest::stream. Then only the route's own limit applies.
  bool stream_body = false;
};

namespace internal::http {

using HttpResult = absl::StatusOr<HttpResponse>;

// One of the two handlers is set.
struct Route {
  absl::AnyInvocable<HttpResult(HttpRequest&&) const> plain;
  absl::AnyInvocable<Task<HttpResult>(HttpRequest&&) const> coroutine;
  RouteOptions options;
  std::string method;
  std::string pattern;
  std::vector<std::string> params;
};

template <typename Handler>
Route MakeRoute(Handler handler) {
  if constexpr (requires { handler.Ask(HttpRequest()); }) {
    return {.coroutine = [handler](HttpRequest&& request) -> Task<HttpResult> {
      co_return co_await handler.Ask(std::move(request));
    }};
  } else if constexpr (!std::is_invocable_v<const Handler&, HttpRequest>) {
    static_assert(sizeof(Handler) == 0,
                  "a handler takes an HttpRequest, and is not mutable, since "
                  "every loop calls it");
  } else if constexpr (kIsTask<
                           std::invoke_result_t<const Handler&, HttpRequest>>) {
    return {.coroutine = [handler = std::move(handler)](
                             HttpRequest&& request) -> Task<HttpResult> {
      co_return co_await handler(std::move(request));
    }};
  } else {
    return {.plain = std::move(handler)};
  }
}

}  // namespace internal::http

// Copies share their handlers.
class HttpRoutes {
 public:
  HttpRoutes();

  // `handler` is either a Ref, or a callable that takes an HttpRequest and
  // returns an HttpResponse, a StatusOr of one, or a Task of either. It runs on
  // the loop of each connection, and so on many threads at once. The method "*"
  // matches any method that has no route of its own for the pattern.
  template <typename Handler>
  void Add(std::string_view method, std::string_view pattern, Handler handler,
           RouteOptions options = {}) {
    Insert(method, pattern, internal::http::MakeRoute(std::move(handler)),
           options);
  }
  // It answers HEAD too.
  template <typename Handler>
  void Get(std::string_view pattern, Handler handler) {
    Add("GET", pattern, std::move(handler));
  }
  template <typename Handler>
  void Post(std::string_view pattern, Handler handler,
            RouteOptions options = {}) {
    Add("POST", pattern, std::move(handler), options);
  }

  // The error for the first invalid or duplicate route. A server refuses to
  // start unless this is OK.
  const absl::Status& status() const { return status_; }

  // Used by the server. Returns the request's route and sets its `params`, or
  // returns null if no route matches.
  const internal::http::Route* Find(HttpRequest& request) const;
  // The 404 or 405 for a request that has no route.
  HttpResponse Refuse(const HttpRequest& request) const;

 private:
  struct Node;

  void Insert(std::string_view method, std::string_view pattern,
              internal::http::Route route, RouteOptions options);

  std::shared_ptr<Node> root_;
  absl::Status status_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_HTTP_ROUTES_H_
