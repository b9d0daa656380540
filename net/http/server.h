// An HTTP/1.1 server: an actor that listens, with a child for each connection.
//
//   HttpRoutes routes;
//   routes.Get("/hello", [](const HttpRequest&) {
//     return HttpResponse::Text("Hello\n");
//   });
//   absl::StatusOr<Listening> server =
//       ServeHttp(runtime, ":8080", std::move(routes));
//
// Connections take the loops in turn. One takes no request while an actor that
// its handlers send to is congested, or while its client is behind. A drain
// stops accepting, finishes the responses that are under way, and closes.

#ifndef PINWHEEL_NET_HTTP_SERVER_H_
#define PINWHEEL_NET_HTTP_SERVER_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "pinwheel/actors/runtime.h"
#include "pinwheel/net/http/routes.h"
#include "pinwheel/net/http/server_options.h"
#include "pinwheel/net/listener.h"

namespace pinwheel {
namespace internal::http {
struct ServerConfig;
}  // namespace internal::http

// For a supervision tree, or for SpawnOptions of your own:
//
//   Supervise<HttpServer>(":8080", routes, HttpServerOptions{});
class HttpServer : public internal::ListenerBase {
 public:
  // An error in place of the socket, or a bad route, is a failure to start.
  HttpServer(absl::StatusOr<ListeningSocket> socket, HttpRoutes routes,
             HttpServerOptions options = {});
  HttpServer(const std::string& address, HttpRoutes routes,
             const HttpServerOptions& options = {});

 private:
  HttpServer(const std::shared_ptr<const internal::http::ServerConfig>& config,
             absl::StatusOr<ListeningSocket>&& socket);
};

// Binds at once, on the calling thread, and spawns a top-level HttpServer. See
// ListeningSocket::Bind for the forms of `address`.
absl::StatusOr<Listening> ServeHttp(Runtime& runtime, std::string_view address,
                                    HttpRoutes routes,
                                    HttpServerOptions options = {});

}  // namespace pinwheel

#endif  // PINWHEEL_NET_HTTP_SERVER_H_
