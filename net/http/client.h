// An HTTP/1.1 client that keeps its connections open between requests.
//
//   HttpClient client;
//   absl::StatusOr<HttpResponse> page = co_await client.Get(url);
//
//   absl::StatusOr<HttpResponse> feed = co_await client.Open({.url = url});
//   BodyPiece piece = co_await feed->stream.Next();
//
// Any response is a success, whatever its status, and a redirect is not
// followed. Cancelling a request closes its connection.

#ifndef PINWHEEL_NET_HTTP_CLIENT_H_
#define PINWHEEL_NET_HTTP_CLIENT_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/net/http/client_options.h"
#include "pinwheel/net/http/message.h"

namespace pinwheel {
namespace internal::http {
class ConnectionPool;
}  // namespace internal::http

// It belongs to the loop on which it is first used, and its connections keep
// that loop alive. Requests may overlap, each on a connection of its own, and
// may outlive the client.
class HttpClient {
 public:
  explicit HttpClient(HttpClientOptions options = {});
  HttpClient(HttpClient&&) = default;
  HttpClient& operator=(HttpClient&&) = default;

  // Gives the response with its whole body. If a kept connection turns out to
  // be dead, an idempotent request is sent once more on a new one. After any
  // other failure the server may or may not have acted on the request.
  Task<absl::StatusOr<HttpResponse>> Fetch(
      HttpRequest request, std::optional<Duration> timeout = {}) const;
  // Like Fetch, but gives the response as soon as its head has arrived, with
  // the body in `stream`. No timeout applies to reading the body. Dropping the
  // stream before its end closes the connection.
  Task<absl::StatusOr<HttpResponse>> Open(
      HttpRequest request, std::optional<Duration> timeout = {}) const;

  Task<absl::StatusOr<HttpResponse>> Get(std::string url) const;
  Task<absl::StatusOr<HttpResponse>> Post(std::string url,
                                          std::string_view content_type,
                                          std::string body) const;

 private:
  std::shared_ptr<internal::http::ConnectionPool> pool_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_HTTP_CLIENT_H_
