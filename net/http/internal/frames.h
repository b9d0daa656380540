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

// Whether `code` is allowed in a close frame.
bool IsCloseCode(int code);

// Encodes a whole message as one frame. A client must pass a mask, and a server
// must not.
std::string EncodeFrame(Opcode opcode, std::string_view payload,
                        std::optional<FrameMask> mask = {});

// Joins frames into messages. It allocates memory for the bytes that have
// arrived, never for the length that a frame announces. Its running time is
// linear in the input, however that is split.
class WebSocketDecoder {
 public:
  // A complete text or binary message, or one control frame.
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

  // Consumes bytes from the front of `input`, up to the end of one Message.
  // Returns std::nullopt if it needs more input or has set error(). After an
  // error it decodes nothing more.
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
