#include "pinwheel/net/http/internal/websocket_connection.h"

#include <stdexcept>
#include <utility>

#include "absl/strings/str_cat.h"
#include "openssl/rand.h"
#include "pinwheel/net/byte_order.h"

namespace pinwheel::internal::http {

void FillRandomly(std::span<char> bytes) {
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()),
                 bytes.size()) != 1) {
    throw std::runtime_error("OpenSSL has no random bytes");
  }
}

WebSocketConnection::WebSocketConnection(std::unique_ptr<Stream> stream,
                                         Side side,
                                         const WebSocketOptions& options,
                                         std::string protocol)
    : TimerBase(stream->loop()),
      stream_(std::move(stream)),
      decoder_(side == kServer, options.max_message_bytes),
      protocol_(std::move(protocol)),
      ping_interval_(options.ping_interval),
      close_timeout_(options.close_timeout),
      side_(side) {
  stream_->SetHandler(this);
  StartCoarse(ping_interval_);
  if (stream_->closed()) End(stream_->error());
}

Task<absl::StatusOr<WebSocketMessage>> WebSocketConnection::Receive(
    std::shared_ptr<WebSocketConnection> connection) {
  if (connection->changed_.awaited()) {
    co_return absl::FailedPreconditionError(
        "another coroutine is receiving from this WebSocket");
  }
  if (!connection->unread_ && connection->end_.ok()) {
    co_await connection->changed_.Wait("a WebSocket message");
  }
  if (!connection->unread_) co_return connection->end_;
  if (connection->stream_ != nullptr) connection->stream_->ResumeReading();
  co_return *std::exchange(connection->unread_, std::nullopt);
}

Task<absl::Status> WebSocketConnection::CaughtUp(
    std::shared_ptr<WebSocketConnection> connection) {
  co_await OrReturn(connection->SendStatus());
  co_return co_await connection->stream_->CaughtUp();
}

absl::Status WebSocketConnection::SendStatus() const {
  if (stream_ != nullptr && !stream_->error().ok()) return stream_->error();
  if (!closing_) return absl::OkStatus();
  return absl::FailedPreconditionError("the WebSocket is closing");
}

absl::Status WebSocketConnection::Send(Opcode opcode,
                                       std::string_view payload) {
  if (closing_) return SendStatus();
  std::optional<FrameMask> mask;
  if (side_ == kClient) FillRandomly(mask.emplace());
  stream_->Write(EncodeFrame(opcode, payload, mask));
  return SendStatus();
}

absl::Status WebSocketConnection::SendFrame(
    const std::shared_ptr<const std::string>& frame) {
  // Counting references to a short frame would cost more than copying it.
  constexpr size_t kLongestCopy = 512;
  if (closing_) return SendStatus();
  if (frame->size() <= kLongestCopy) {
    stream_->Write(*frame);
  } else {
    stream_->WriteShared(frame);
  }
  return SendStatus();
}

void WebSocketConnection::Close(int code, std::string_view reason) {
  if (closing_) return;
  if (!IsCloseCode(code)) code = 1011;
  reason = reason.substr(0, kMaxControlBytes - 2);
  while (!IsUtf8(reason)) reason.remove_suffix(1);
  std::string payload;
  AppendBigEndian(code, payload, 2);
  Send(Opcode::kClose, payload.append(reason)).IgnoreError();
  closing_ = true;
  stream_->ResumeReading();
  StartCoarse(close_timeout_);
}

void WebSocketConnection::CloseInBackground() {
  Close(1001, "");
  End(absl::CancelledError("the WebSocket was destroyed"));
  Stream::CloseInBackground(std::move(stream_));
}

size_t WebSocketConnection::OnData(std::string_view bytes) {
  silent_intervals_ = -1;
  std::string_view input = bytes;
  std::optional<WebSocketDecoder::Message> message = decoder_.Read(input);
  const size_t taken = bytes.size() - input.size();
  if (const auto& error = decoder_.error()) {
    Close(error->code, error->text);
    End(absl::Status(error->code == 1009 ? absl::StatusCode::kResourceExhausted
                                         : absl::StatusCode::kDataLoss,
                     absl::StrCat("bad WebSocket input: ", error->text)));
  }
  if (!message || message->opcode == Opcode::kPong) return taken;
  if (message->opcode == Opcode::kPing) {
    Send(Opcode::kPong, message->payload).IgnoreError();
  } else if (message->opcode == Opcode::kClose) {
    OnCloseFrame(message->payload);
  } else if (!closing_) {
    unread_ = {std::move(message->payload), message->opcode == Opcode::kBinary};
    if (!changed_.awaited()) stream_->PauseReading();
    changed_.ResumeFirst();  // It may destroy this object.
  }
  return taken;
}

void WebSocketConnection::OnCloseFrame(const std::string& payload) {
  close_code_ = 1005;
  if (!payload.empty()) {
    close_code_ = static_cast<int>(ReadBigEndian({payload.data(), 2}));
    close_reason_ = payload.substr(2);
  }
  Send(Opcode::kClose, payload.substr(0, 2)).IgnoreError();
  End(absl::OutOfRangeError(
      absl::StrCat("the WebSocket has closed with the code ", close_code_)));
}

void WebSocketConnection::OnEnd(std::string_view /*rest*/) {
  End(absl::OkStatus());
}

void WebSocketConnection::OnClosed(const absl::Status& status) { End(status); }

void WebSocketConnection::End(const absl::Status& cause) {
  end_.Update(cause);
  if (end_.ok()) {
    end_ = absl::UnavailableError("the peer left without a closing handshake");
  }
  closing_ = true;
  Cancel();
  stream_->Close();
  changed_.Notify();
}

void WebSocketConnection::OnTimer() {
  if (closing_) {
    return End(
        absl::DeadlineExceededError("the peer did not answer the close"));
  }
  StartCoarse(ping_interval_);
  // Do not count this interval against the peer if reading is paused for an
  // unread message, or if the ping may still be in the unsent output.
  if (unread_ || stream_->unsent() != 0) silent_intervals_ = -1;
  if (++silent_intervals_ == 1) Send(Opcode::kPing, "").IgnoreError();
  if (silent_intervals_ == 2) {
    stream_->Abort(
        absl::DeadlineExceededError("the peer did not answer a ping"));
  }
}

}  // namespace pinwheel::internal::http
