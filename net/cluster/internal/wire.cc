#include "pinwheel/net/cluster/internal/wire.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/message_lite.h"
#include "pinwheel/net/byte_order.h"

namespace pinwheel::internal::inline cluster {
namespace {

constexpr size_t kHeaderBytes = 32;
// A buffer larger than this is shrunk when a much shorter frame follows, so
// that one long frame does not keep its memory allocated until the link closes.
constexpr size_t kKeptBufferBytes = size_t{64} << 10;
constexpr size_t kMaxErrorBytes = 2048;

}  // namespace

bool ParseFrame(std::string_view bytes, WireFrame& frame) {
  if (bytes.size() < kHeaderBytes) return false;
  const char* at = bytes.data();
  frame.kind = static_cast<FrameKind>(TakeBigEndian<uint8_t>(at));
  const size_t type_size = TakeBigEndian<uint8_t>(at);
  const size_t key_size = TakeBigEndian<uint16_t>(at);
  frame.timeout_ms = TakeBigEndian<uint32_t>(at);
  frame.incarnation = TakeBigEndian<uint64_t>(at);
  frame.target = TakeBigEndian<uint64_t>(at);
  frame.call = TakeBigEndian<uint64_t>(at);
  if (kHeaderBytes + type_size + key_size > bytes.size()) return false;
  frame.type = {at, type_size};
  frame.key = {at + type_size, key_size};
  frame.body = bytes.substr(kHeaderBytes + type_size + key_size);
  return true;
}

absl::StatusOr<size_t> FrameDecoder::Decode(std::string_view input,
                                            WireFrame& frame) {
  const absl::StatusOr<Frame> found = codec_.Decode(input);
  if (found.ok() && found->size == 0) return 0;
  if (!found.ok() || !ParseFrame(found->payload, frame)) [[unlikely]] {
    if (first_) {
      return absl::FailedPreconditionError(
          "the peer is not a Pinwheel node, or only one side uses TLS");
    }
    return absl::InvalidArgumentError(absl::StrCat(
        "malformed frame: ", found.ok() ? "its header does not fit in it"
                                        : found.status().message()));
  }
  if (std::exchange(first_, false)) codec_ = LengthPrefixCodec(kMaxFrameBytes);
  return found->size;
}

absl::Status FrameEncoder::Encode(const WireFrame& frame,
                                  std::string_view& bytes) {
  if (frame.type.size() > UINT8_MAX || frame.key.size() > UINT16_MAX) {
    return absl::InvalidArgumentError(
        "a type's name may have 255 bytes, and an actor's name 65535");
  }
  const size_t size = kHeaderBytes + frame.type.size() + frame.key.size() +
                      (frame.message != nullptr ? frame.message->ByteSizeLong()
                                                : frame.body.size());
  if (size > kMaxFrameBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("a frame for ", Quoted(frame.type), " needs ", size,
                     " bytes, and the limit is ", kMaxFrameBytes));
  }
  const size_t total = sizeof(uint32_t) + size;
  if (buffer_.size() < total ||
      buffer_.size() > std::max(2 * total, kKeptBufferBytes)) {
    std::string(total, '\0').swap(buffer_);
  }
  char* at = buffer_.data();
  PutBigEndian<uint32_t>(at, size);
  PutBigEndian(at, static_cast<uint8_t>(frame.kind));
  PutBigEndian<uint8_t>(at, frame.type.size());
  PutBigEndian<uint16_t>(at, frame.key.size());
  PutBigEndian(at, frame.timeout_ms);
  PutBigEndian(at, frame.incarnation);
  PutBigEndian(at, frame.target);
  PutBigEndian(at, frame.call);
  at = std::copy(frame.type.begin(), frame.type.end(), at);
  at = std::copy(frame.key.begin(), frame.key.end(), at);
  if (frame.message != nullptr) {
    std::ignore = frame.message->SerializeWithCachedSizesToArray(
        reinterpret_cast<uint8_t*>(at));
  } else {
    std::copy(frame.body.begin(), frame.body.end(), at);
  }
  bytes = {buffer_.data(), total};
  return absl::OkStatus();
}

WireFrame ErrorFrame(uint64_t call, const absl::Status& error) {
  return {.kind = FrameKind::kError,
          .target = static_cast<uint64_t>(error.code()),
          .call = call,
          .body = {error.message().data(),
                   std::min(error.message().size(), kMaxErrorBytes)}};
}

absl::Status StatusFromFrame(const WireFrame& frame) {
  constexpr auto kLast =
      static_cast<uint64_t>(absl::StatusCode::kUnauthenticated);
  const bool known = frame.target != 0 && frame.target <= kLast;
  return {known ? static_cast<absl::StatusCode>(frame.target)
                : absl::StatusCode::kUnknown,
          AbslView(frame.body)};
}

WireFrame HelloFrame(std::string_view cluster) {
  return {.kind = FrameKind::kHello,
          .target = kWireVersion,
          .type = kWireMagic,
          .key = cluster};
}

absl::Status CheckHello(const WireFrame& frame, std::string_view cluster) {
  if (frame.kind != FrameKind::kHello || frame.type != kWireMagic) {
    return absl::FailedPreconditionError("the peer is not a Pinwheel node");
  }
  if (frame.target != kWireVersion) {
    return absl::FailedPreconditionError(
        absl::StrCat("one node speaks version ", frame.target,
                     " of the protocol, and the other version ", kWireVersion));
  }
  if (frame.key != cluster) {
    return absl::FailedPreconditionError(
        absl::StrCat("one node belongs to the cluster ", Quoted(frame.key),
                     ", and the other to ", Quoted(cluster)));
  }
  return absl::OkStatus();
}

std::string Quoted(std::string_view text) {
  constexpr size_t kShown = 100;
  return absl::StrCat(
      "\"", absl::Utf8SafeCHexEscape(AbslView(text.substr(0, kShown))),
      text.size() > kShown ? "...\"" : "\"");
}

}  // namespace pinwheel::internal::inline cluster
