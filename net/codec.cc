#include "pinwheel/net/codec.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "pinwheel/net/byte_order.h"

namespace pinwheel {
namespace {

constexpr size_t kPrefixBytes = 4;

absl::Status TooLong(const char* what, size_t limit) {
  return absl::ResourceExhaustedError(
      absl::StrCat(what, " is longer than the limit of ", limit, " bytes"));
}

std::string_view WithoutCarriageReturn(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

}  // namespace

absl::StatusOr<std::string_view> Codec::DecodeLast(std::string_view rest) {
  return absl::DataLossError(
      absl::StrCat("the stream ended ", rest.size(), " bytes into a frame"));
}

absl::StatusOr<Frame> LineCodec::Decode(std::string_view input) {
  const size_t end = input.find('\n', searched_);
  const std::string_view line = WithoutCarriageReturn(input.substr(0, end));
  if (line.size() > limit_) return TooLong("a line", limit_);
  if (end == std::string_view::npos) {
    searched_ = input.size();
    return Frame{};
  }
  searched_ = 0;
  return Frame{line, end + 1};
}

absl::StatusOr<std::string_view> LineCodec::DecodeLast(std::string_view rest) {
  searched_ = 0;
  return WithoutCarriageReturn(rest);
}

absl::Status LineCodec::Encode(std::string_view payload, Sink write) {
  if (payload.size() > limit_) return TooLong("a line", limit_);
  if (payload.find('\n') != std::string_view::npos) {
    return absl::InvalidArgumentError("a line cannot hold a line break");
  }
  write(payload);
  // If the payload ends in CR, a bare LF after it would make the decoder strip
  // that CR as part of the line ending.
  write(ending_ == kCrLf || payload.ends_with('\r') ? "\r\n" : "\n");
  return absl::OkStatus();
}

LengthPrefixCodec::LengthPrefixCodec(size_t limit)
    : limit_(std::min<size_t>(limit, UINT32_MAX)) {}

absl::StatusOr<Frame> LengthPrefixCodec::Decode(std::string_view input) {
  if (input.size() < kPrefixBytes) return Frame{};
  const size_t length = ReadBigEndian(input.substr(0, kPrefixBytes));
  if (length > limit_) return TooLong("a frame", limit_);
  if (input.size() - kPrefixBytes < length) return Frame{};
  return Frame{input.substr(kPrefixBytes, length), kPrefixBytes + length};
}

absl::Status LengthPrefixCodec::Encode(std::string_view payload, Sink write) {
  if (payload.size() > limit_) return TooLong("a frame", limit_);
  char prefix[kPrefixBytes];
  WriteBigEndian(payload.size(), prefix, kPrefixBytes);
  write({prefix, kPrefixBytes});
  write(payload);
  return absl::OkStatus();
}

}  // namespace pinwheel
