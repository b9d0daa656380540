// WebSocket frames, as RFC 6455 lays them out.

#ifndef PINWHEEL_NET_HTTP_INTERNAL_FRAMES_H_
#define PINWHEEL_NET_HTTP_INTERNAL_FRAMES_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pinwheel::internal::http {

enum class Opcode : uint8_t {
  kContinuation = 0,
  kText = 1,
  kBinary = 2,
  kClose = 8,
  kPing = 9,
  kPong = 10,
};

using FrameMask = std::array<char, 4>;

inline constexpr size_t kMaxControlBytes = 125;

bool IsUtf8(std::string_view text);

// Whether a close frame may carry it.
bool IsCloseCode(int code);

// A whole message in one frame. Only a client's has a mask.
std::string EncodeFrame(Opcode opcode, std::string_view payload,
                        std::optional<FrameMask> mask = {});

// Joins frames into messages. Its memory follows what has arrived, not what a
// frame announces, and its time is linear however the input is split.
class WebSocketDecoder {
 public:
  // A whole message, or a control frame.
  struct Message {
    Opcode opcode;
    std::string payload;
  };
  // Why the input is refused, and the code with which to close.
  struct Error {
    int code;
    const char* text;
  };

  WebSocketDecoder(bool expects_masks, size_t max_message_bytes)
      : max_message_bytes_(max_message_bytes), expects_masks_(expects_masks) {}

  // Takes what it can use off `input`, up to the end of one message. It gives
  // nothing if it needs more, or has set error(), which is final.
  std::optional<Message> Read(std::string_view& input);

  const std::optional<Error>& error() const { return error_; }

 private:
  bool ReadHeader(std::string_view& input);
  std::optional<Error> CheckFirstBytes(uint8_t first, uint8_t second) const;
  std::optional<Message> Validate(Message message);
  bool is_control() const { return opcode_ >= Opcode::kClose; }

  std::string message_;
  std::string control_;
  std::optional<Error> error_;
  size_t max_message_bytes_;
  // kContinuation between messages.
  Opcode message_opcode_ = Opcode::kContinuation;
  bool expects_masks_;

  // The frame whose header has been read, if `in_frame_`.
  bool in_frame_ = false;
  bool is_final_ = false;
  Opcode opcode_ = Opcode::kContinuation;
  FrameMask mask_ = {};
  uint64_t bytes_left_ = 0;
};

}  // namespace pinwheel::internal::http

#endif  // PINWHEEL_NET_HTTP_INTERNAL_FRAMES_H_
