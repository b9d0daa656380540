#include "pinwheel/net/http/websocket.h"

#include "pinwheel/net/http/internal/frames.h"
#include "pinwheel/net/http/internal/websocket_connection.h"

namespace pinwheel {
namespace {

using internal::http::Opcode;
using internal::http::WebSocketConnection;

Opcode OpcodeFor(bool binary) {
  return binary ? Opcode::kBinary : Opcode::kText;
}

absl::Status NotUtf8() {
  return absl::InvalidArgumentError("a text message must be UTF-8");
}

}  // namespace

SharedWebSocketMessage::SharedWebSocketMessage(const WebSocketMessage& message)
    : payload_bytes_(message.data.size()), binary_(message.binary) {
  if (!binary_ && !internal::http::IsUtf8(message.data)) return;
  frame_ = std::make_shared<const std::string>(
      internal::http::EncodeFrame(OpcodeFor(binary_), message.data));
}

WebSocket::~WebSocket() {
  if (connection_ != nullptr) connection_->CloseInBackground();
}

Task<absl::StatusOr<WebSocketMessage>> WebSocket::Receive() {
  return WebSocketConnection::Receive(connection_);
}

absl::Status WebSocket::Send(std::string_view text) {
  if (!internal::http::IsUtf8(text)) return NotUtf8();
  return connection_->Send(Opcode::kText, text);
}

absl::Status WebSocket::Send(const WebSocketMessage& message) {
  if (!message.binary) return Send(message.data);
  return connection_->Send(Opcode::kBinary, message.data);
}

absl::Status WebSocket::Send(const SharedWebSocketMessage& message) {
  if (message.frame_ == nullptr) return NotUtf8();
  if (connection_->side() == WebSocketConnection::kServer) {
    return connection_->SendFrame(message.frame_);
  }
  // A client has to mask each frame afresh.
  const std::string_view frame = *message.frame_;
  return connection_->Send(OpcodeFor(message.binary_),
                           frame.substr(frame.size() - message.payload_bytes_));
}

Task<absl::Status> WebSocket::CaughtUp() {
  return WebSocketConnection::CaughtUp(connection_);
}

void WebSocket::Close(int code, std::string_view reason) {
  if (connection_ != nullptr) connection_->Close(code, reason);
}

const std::string& WebSocket::protocol() const {
  return connection_->protocol();
}

int WebSocket::close_code() const { return connection_->close_code(); }

const std::string& WebSocket::close_reason() const {
  return connection_->close_reason();
}

}  // namespace pinwheel
