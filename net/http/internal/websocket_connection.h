// A WebSocket connection after its opening handshake.

#ifndef PINWHEEL_NET_HTTP_INTERNAL_WEBSOCKET_CONNECTION_H_
#define PINWHEEL_NET_HTTP_INTERNAL_WEBSOCKET_CONNECTION_H_

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "pinwheel/loop/change_signal.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/loop/timer.h"
#include "pinwheel/net/http/internal/frames.h"
#include "pinwheel/net/http/websocket_types.h"
#include "pinwheel/net/stream.h"

namespace pinwheel::internal::http {

// Fills `bytes` with random values that a peer or a proxy cannot predict.
void FillRandomly(std::span<char> bytes);

// The WebSocket and any coroutine that waits on it share ownership of this
// object, so such a coroutine may outlive the WebSocket.
class WebSocketConnection final : StreamHandler, TimerBase {
 public:
  enum Side : bool { kServer, kClient };

  WebSocketConnection(std::unique_ptr<Stream> stream, Side side,
                      const WebSocketOptions& options, std::string protocol);

  static Task<absl::StatusOr<WebSocketMessage>> Receive(
      std::shared_ptr<WebSocketConnection> connection);
  static Task<absl::Status> CaughtUp(
      std::shared_ptr<WebSocketConnection> connection);

  absl::Status Send(Opcode opcode, std::string_view payload);
  // Sends a frame that is already encoded. Only a server may use this, because
  // a client has to mask each frame.
  absl::Status SendFrame(const std::shared_ptr<const std::string>& frame);
  void Close(int code, std::string_view reason);
  // Called when the WebSocket is destroyed. Sends a close frame if none has
  // been sent, and hands the stream to the loop to finish sending.
  void CloseInBackground();

  Side side() const { return side_; }
  const std::string& protocol() const { return protocol_; }
  int close_code() const { return close_code_; }
  const std::string& close_reason() const { return close_reason_; }

 private:
  size_t OnData(std::string_view bytes) override;
  void OnEnd(std::string_view rest) override;
  void OnClosed(const absl::Status& status) override;
  void OnTimer() override;

  void OnCloseFrame(const std::string& payload);
  void End(const absl::Status& cause);
  absl::Status SendStatus() const;

  std::unique_ptr<Stream> stream_;
  WebSocketDecoder decoder_;
  std::optional<WebSocketMessage> unread_;
  ChangeSignal changed_;
  // What Receive gives after the last message. It is OK until that is known.
  absl::Status end_;
  std::string protocol_;
  std::string close_reason_;
  Duration ping_interval_;
  Duration close_timeout_;
  int close_code_ = 1006;
  Side side_;
  bool closing_ = false;
  // How many whole ping intervals have passed with no input from the peer.
  // Input sets it to -1, so that the interval in progress is not counted.
  int silent_intervals_ = 0;
};

}  // namespace pinwheel::internal::http

#endif  // PINWHEEL_NET_HTTP_INTERNAL_WEBSOCKET_CONNECTION_H_
