// WebSocket connections to RFC 6455, for servers and clients.
//
//   routes.Get("/echo", [](const HttpRequest& request) {
//     return AcceptWebSocket(request, [](WebSocket& socket) -> Task<> {
//       while (true) {
//         absl::StatusOr<WebSocketMessage> message = co_await socket.Receive();
//         if (!message.ok() || !socket.Send(*message).ok()) break;
//       }
//     });
//   });
//
//   absl::StatusOr<WebSocket> socket = co_await ConnectWebSocket(url);
//
// Fragments are joined, pings are answered, and text is checked to be UTF-8.

#ifndef PINWHEEL_NET_HTTP_WEBSOCKET_H_
#define PINWHEEL_NET_HTTP_WEBSOCKET_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/net/http/client.h"
#include "pinwheel/net/http/message.h"
#include "pinwheel/net/http/websocket_types.h"

namespace pinwheel {
namespace internal::http {
class WebSocketConnection;
}  // namespace internal::http

// A message that is encoded once, to be sent on many connections. Copies share
// its bytes, on any loop.
class SharedWebSocketMessage {
 public:
  explicit SharedWebSocketMessage(const WebSocketMessage& message);

 private:
  friend class WebSocket;

  // Null for text that is not UTF-8.
  std::shared_ptr<const std::string> frame_;
  size_t payload_bytes_;
  bool binary_;
};

// It belongs to its loop's thread.
class WebSocket {
 public:
  explicit WebSocket(
      std::shared_ptr<internal::http::WebSocketConnection> connection)
      : connection_(std::move(connection)) {}
  WebSocket(WebSocket&&) = default;
  WebSocket& operator=(WebSocket other) noexcept {
    std::swap(connection_, other.connection_);
    return *this;
  }
  // Unless Close was called, it closes with the code 1001, "going away". What
  // was sent is still delivered.
  ~WebSocket();

  // The next message. After the last it gives kOutOfRange if the closing
  // handshake took place, and otherwise the cause. One call may wait at a time,
  // and cancelling it loses nothing. While a message waits to be received, the
  // peer is held back.
  Task<absl::StatusOr<WebSocketMessage>> Receive();

  // These queue a message. They fail for text that is not UTF-8, and once the
  // connection is closing. A peer that lets StreamOptions::max_unsent bytes
  // pile up is dropped.
  absl::Status Send(std::string_view text);
  absl::Status Send(const WebSocketMessage& message);
  absl::Status Send(const SharedWebSocketMessage& message);
  // Waits until enough of the queued output has been sent. See
  // Stream::CaughtUp.
  Task<absl::Status> CaughtUp();

  // Begins the closing handshake, after which messages that arrive are dropped.
  // A code that may not be sent becomes 1011, and `reason` is cut to fit.
  void Close(int code = 1000, std::string_view reason = "");

  // The subprotocol that was agreed, or nothing.
  const std::string& protocol() const;
  // The code in the peer's close frame. It is 1005 if that frame had no code,
  // and 1006 if no close frame has arrived.
  int close_code() const;
  const std::string& close_reason() const;

 private:
  std::shared_ptr<internal::http::WebSocketConnection> connection_;
};

// A session runs on the connection's loop. The socket is closed when the
// session ends, and the session is cancelled when the server stops.
using WebSocketSession = absl::AnyInvocable<Task<>(WebSocket&)>;

// The response that begins `session`, or else the 400, 403 or 426 that refuses
// the request.
HttpResponse AcceptWebSocket(const HttpRequest& request,
                             WebSocketSession session,
                             const WebSocketOptions& options = {});

struct WebSocketClientOptions {
  WebSocketOptions socket = {};
  // For the handshake.
  HttpHeaders headers = {};
  HttpClientOptions http = {};
};

// `url` begins with ws:// or wss://.
Task<absl::StatusOr<WebSocket>> ConnectWebSocket(
    std::string url, WebSocketClientOptions options = {});

}  // namespace pinwheel

#endif  // PINWHEEL_NET_HTTP_WEBSOCKET_H_
