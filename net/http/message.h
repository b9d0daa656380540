// Requests and responses, as both the server and the client use them. They own
// their text, so they can be sent to an actor on any loop.
//
//   HttpRequest request = {.method = "PUT", .url = url, .body = "42"};
//   HttpResponse response = HttpResponse::Text("no such page\n", 404);

#ifndef PINWHEEL_NET_HTTP_MESSAGE_H_
#define PINWHEEL_NET_HTTP_MESSAGE_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "pinwheel/loop/socket_address.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/net/http/headers.h"
#include "pinwheel/net/tls/tls.h"

namespace pinwheel {

// A piece of a body, or std::nullopt at its end.
using BodyPiece = absl::StatusOr<std::optional<std::string>>;

// A body that comes in pieces. Each is asked for when there is room for it, so
// the slower side sets the pace.
//
//   while (auto piece = co_await OrReturn(co_await stream.Next())) Use(*piece);
//
// One that reads from a connection belongs to that connection's loop. One that
// you make is called on the loop that sends it.
class BodyStream {
 public:
  using Source = absl::AnyInvocable<Task<BodyPiece>()>;

  // No pieces.
  BodyStream() = default;
  // Copies share the source, and the last one destroys it.
  explicit BodyStream(Source source)
      : source_(std::make_shared<Source>(std::move(source))) {}

  // One call at a time. Cancelling it loses no data from a connection.
  Task<BodyPiece> Next() const { return Pull(source_); }

  explicit operator bool() const { return source_ != nullptr; }

 private:
  static Task<BodyPiece> Pull(std::shared_ptr<Source> source);

  std::shared_ptr<Source> source_;
};

struct HttpResponse {
  // These set Content-Type, with UTF-8 as the encoding.
  static HttpResponse Text(std::string body, int status = 200);
  static HttpResponse Html(std::string body, int status = 200);
  static HttpResponse Json(std::string body, int status = 200);

  int status = 200;
  HttpHeaders headers;
  std::string body;
  // What follows `body`.
  BodyStream stream;
};

// The client at the other end of a server's connection.
struct HttpPeer {
  SocketAddress address;
  std::optional<TlsSession> tls;
};

struct HttpRequest {
  // It is an actor's message as it stands.
  using Reply = HttpResponse;

  // `url` up to any "?", still percent-encoded.
  std::string_view path() const;
  // The first value of that name in the query, decoded.
  std::optional<std::string> Query(std::string_view name) const;
  // What stood for {name} in the route's pattern, decoded, or else nothing.
  std::string Param(std::string_view name) const;

  std::string method = "GET";
  // "https://host/path?query" for the client. A server gives "/path?query".
  std::string url;
  HttpHeaders headers;
  std::string body;
  // What follows `body`.
  BodyStream stream;

  // A server sets these two.
  std::vector<std::pair<std::string, std::string>> params;
  std::shared_ptr<const HttpPeer> peer;
};

// `text` as one segment of a path, or as a name or a value in a query.
std::string UrlEncode(std::string_view text);

}  // namespace pinwheel

#endif  // PINWHEEL_NET_HTTP_MESSAGE_H_
