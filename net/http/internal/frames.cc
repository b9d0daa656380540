#include "pinwheel/net/http/internal/frames.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

#include "pinwheel/net/byte_order.h"

namespace pinwheel::internal::http {
namespace {

// In a frame's first byte.
constexpr uint8_t kFinalBit = 0x80;
constexpr uint8_t kReservedBits = 0x70;
constexpr uint8_t kOpcodeBits = 0x0f;
// In its second.
constexpr uint8_t kMaskBit = 0x80;
constexpr uint8_t kLengthBits = 0x7f;
constexpr uint8_t kLengthInTwoBytes = 126;
constexpr uint8_t kLengthInEightBytes = 127;

constexpr int kProtocolError = 1002;
constexpr int kInvalidData = 1007;
constexpr int kTooBig = 1009;

// How many bytes follow the second byte to give this length.
size_t LengthBytesFor(uint64_t length) {
  if (length < kLengthInTwoBytes) return 0;
  return length <= UINT16_MAX ? 2 : 8;
}

// Appends `bytes` XORed with the mask, and rotates the mask so that it lines up
// with the bytes that follow.
void AppendMasked(std::string& to, std::string_view bytes, FrameMask& mask) {
  to += bytes;
  if (mask == FrameMask{}) return;
  std::span<char> rest = std::span(to).last(bytes.size());
  const uint64_t wide_mask = std::bit_cast<uint32_t>(mask) * 0x100000001ULL;
  for (uint64_t word = 0; rest.size() >= 8; rest = rest.subspan(8)) {
    std::memcpy(&word, rest.data(), 8);
    word ^= wide_mask;
    std::memcpy(rest.data(), &word, 8);
  }
  for (size_t i = 0; i < rest.size(); ++i) rest[i] ^= mask[i % 4];
  std::ranges::rotate(mask, mask.begin() + (bytes.size() % 4));
}

}  // namespace

bool IsUtf8(std::string_view text) {
  constexpr std::array<uint32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  while (!text.empty()) {
    if (uint64_t word = 0; text.size() >= 8) {
      std::memcpy(&word, text.data(), 8);
      if ((word & 0x8080808080808080) == 0) {
        text.remove_prefix(8);
        continue;
      }
    }
    const auto lead = static_cast<uint8_t>(text.front());
    const size_t size = std::countl_one(lead);
    if (size == 0) {
      text.remove_prefix(1);
      continue;
    }
    if (size == 1 || size > 4 || size > text.size()) return false;
    uint32_t point = lead & (0x7f >> size);
    for (const uint8_t byte : text.substr(1, size - 1)) {
      if ((byte & 0xc0) != 0x80) return false;
      point = (point << 6) | (byte & 0x3f);
    }
    const bool is_surrogate = point >= 0xd800 && point <= 0xdfff;
    if (point < kSmallest[size] || point > 0x10ffff || is_surrogate) {
      return false;
    }
    text.remove_prefix(size);
  }
  return true;
}

bool IsCloseCode(int code) {
  return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) ||
         (code >= 3000 && code <= 4999);
}

std::string EncodeFrame(Opcode opcode, std::string_view payload,
                        std::optional<FrameMask> mask) {
  const size_t length_bytes = LengthBytesFor(payload.size());
  uint8_t second = length_bytes == 2 ? kLengthInTwoBytes : kLengthInEightBytes;
  if (length_bytes == 0) second = payload.size();

  std::string frame;
  frame.reserve(2 + length_bytes + (mask ? mask->size() : 0) + payload.size());
  frame += static_cast<char>(kFinalBit | static_cast<uint8_t>(opcode));
  frame += static_cast<char>(mask ? second | kMaskBit : second);
  AppendBigEndian(payload.size(), frame, length_bytes);
  if (mask) {
    frame.append(mask->data(), mask->size());
    AppendMasked(frame, payload, *mask);
  } else {
    frame += payload;
  }
  return frame;
}

std::optional<WebSocketDecoder::Message> WebSocketDecoder::Read(
    std::string_view& input) {
  while (!error_ && (in_frame_ || ReadHeader(input))) {
    const std::string_view bytes = input.substr(0, bytes_left_);
    AppendMasked(is_control() ? control_ : message_, bytes, mask_);
    input.remove_prefix(bytes.size());
    bytes_left_ -= bytes.size();
    in_frame_ = bytes_left_ != 0;
    if (in_frame_) break;
    if (is_control()) return Validate({opcode_, std::exchange(control_, {})});
    if (is_final_) {
      return Validate({std::exchange(message_opcode_, Opcode::kContinuation),
                       std::exchange(message_, {})});
    }
  }
  return std::nullopt;
}

bool WebSocketDecoder::ReadHeader(std::string_view& input) {
  if (input.size() < 2) return false;
  const uint8_t first = input[0];
  const uint8_t second = input[1];
  error_ = CheckFirstBytes(first, second);
  if (error_) return false;

  uint64_t length = second & kLengthBits;
  size_t length_bytes = length == kLengthInEightBytes ? 8 : 0;
  if (length == kLengthInTwoBytes) length_bytes = 2;
  const size_t mask_bytes = expects_masks_ ? mask_.size() : 0;
  if (input.size() < 2 + length_bytes + mask_bytes) return false;
  if (length_bytes != 0) length = ReadBigEndian(input.substr(2, length_bytes));
  input.copy(mask_.data(), mask_bytes, 2 + length_bytes);
  input.remove_prefix(2 + length_bytes + mask_bytes);

  opcode_ = static_cast<Opcode>(first & kOpcodeBits);
  is_final_ = (first & kFinalBit) != 0;
  bytes_left_ = length;
  if (opcode_ == Opcode::kText || opcode_ == Opcode::kBinary) {
    message_opcode_ = opcode_;
  }
  if (length_bytes != LengthBytesFor(length)) {
    error_ = {kProtocolError, "a length is not in its shortest form"};
  } else if (!is_control() && length > max_message_bytes_ - message_.size()) {
    error_ = {kTooBig, "a message is larger than the limit"};
  }
  return !error_;
}

std::optional<WebSocketDecoder::Error> WebSocketDecoder::CheckFirstBytes(
    uint8_t first, uint8_t second) const {
  const auto broken = [](const char* text) {
    return Error{kProtocolError, text};
  };
  if ((first & kReservedBits) != 0) return broken("a reserved bit is set");
  if (((second & kMaskBit) != 0) != expects_masks_) {
    return broken("a client's frames have masks, and a server's have none");
  }
  const bool in_message = message_opcode_ != Opcode::kContinuation;
  switch (static_cast<Opcode>(first & kOpcodeBits)) {
    case Opcode::kContinuation:
      if (in_message) return std::nullopt;
      return broken("a fragment continues no message");
    case Opcode::kText:
    case Opcode::kBinary:
      if (!in_message) return std::nullopt;
      return broken("a message begins inside another");
    case Opcode::kClose:
    case Opcode::kPing:
    case Opcode::kPong:
      if ((first & kFinalBit) == 0) return broken("a control frame is split");
      if ((second & kLengthBits) <= kMaxControlBytes) return std::nullopt;
      return broken("a control frame is too long");
  }
  return broken("an opcode is unknown");
}

std::optional<WebSocketDecoder::Message> WebSocketDecoder::Validate(
    Message message) {
  std::string_view text;
  if (message.opcode == Opcode::kText) text = message.payload;
  if (message.opcode == Opcode::kClose && !message.payload.empty()) {
    if (!IsCloseCode(ReadBigEndian(message.payload.substr(0, 2)))) {
      error_ = {kProtocolError, "a close code is not allowed"};
      return std::nullopt;
    }
    text = std::string_view(message.payload).substr(2);
  }
  if (IsUtf8(text)) return message;
  error_ = {kInvalidData, "a text is not UTF-8"};
  return std::nullopt;
}

}  // namespace pinwheel::internal::http
