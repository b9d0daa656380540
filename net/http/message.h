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
#include "pinwheel/loop/socket_address.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/net/http/body_stream.h"
#include "pinwheel/net/http/headers.h"
#include "pinwheel/net/stream.h"
#include "pinwheel/net/tls/tls.h"

namespace pinwheel {

// Takes over a server's connection to run another protocol on it. It is called
// on that connection's loop.
using HttpUpgrade = absl::AnyInvocable<Task<>(std::unique_ptr<Stream>)>;

struct HttpResponse {
  // These set Content-Type, with UTF-8 as the encoding.
  static HttpResponse Text(std::string body, int status = 200);
  static HttpResponse Html(std::string body, int status = 200);
  static HttpResponse Json(std::string body, int status = 200);

  int status = 200;
  HttpHeaders headers = {};
  std::string body = {};
  // What follows `body`.
  BodyStream stream = {};
  // Takes over after a status of 101. See AcceptWebSocket in websocket.h.
  std::shared_ptr<HttpUpgrade> upgrade = {};
};

// The client at the other end of a server's connection.
struct HttpPeer {
  SocketAddress address;
  // Null for plain HTTP.
  std::shared_ptr<const TlsSession> tls;
};

struct HttpRequest {
  // This lets an HttpRequest be sent to an actor as a request, with no wrapper.
  using Reply = HttpResponse;

  // `url` up to any "?", still percent-encoded.
  std::string_view path() const;
  // The first value of that name in the query, decoded.
  std::optional<std::string> Query(std::string_view name) const;
  // The decoded part of the path that matched {name} in the route's pattern, or
  // an empty string if the pattern has no such name.
  std::string Param(std::string_view name) const;

  std::string method = "GET";
  // "https://host/path?query" for the client. A server gives "/path?query".
  std::string url = {};
  HttpHeaders headers = {};
  std::string body = {};
  // What follows `body`.
  BodyStream stream = {};

  // A server sets these two.
  std::vector<std::pair<std::string, std::string>> params = {};
  std::shared_ptr<const HttpPeer> peer = {};
};

// Percent-encodes `text` for use as one segment of a path, or as a name or a
// value in a query.
std::string UrlEncode(std::string_view text);

}  // namespace pinwheel

#endif  // PINWHEEL_NET_HTTP_MESSAGE_H_
