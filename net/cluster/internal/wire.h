// The frames that nodes exchange. docs/cluster.md gives their layout.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_WIRE_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_WIRE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "pinwheel/net/codec.h"

namespace google::protobuf {
class MessageLite;
}  // namespace google::protobuf

namespace pinwheel::internal::inline cluster {

inline constexpr uint64_t kWireVersion = 1;
inline constexpr std::string_view kWireMagic = "pinwheel";
// Neither counts the four bytes of a frame's length.
inline constexpr size_t kMaxFrameBytes = size_t{16} << 20;
inline constexpr size_t kMaxHelloBytes = 4096;

// The node that dialled sends requests, and the other answers each request
// whose `call` is not zero with one kReply or kError.
enum class FrameKind : uint8_t {
  // The first frame in each direction. `type` is the magic, `target` the
  // version and `key` the cluster's name. The node that dialled also sets three
  // more fields. `timeout_ms` is how long it waits for input before it gives up
  // the link. `body` names the sequence, which is a series of links whose
  // frames must stay in order. `call` is this link's number in that sequence.
  kHello = 1,
  kMessage = 2,
  kReply = 3,
  // `target` is a status code and `body` its text. With no `call`, it is the
  // reason for which the link is about to close.
  kError = 4,
  // `key` is a name. The reply has the actor's `incarnation` and `target`.
  kLookup = 5,
  // Answered when the actor stops.
  kWatch = 6,
  // Withdraws the watch whose call is `target`.
  kUnwatch = 7,
  // Does nothing. As a request, it shows that earlier frames have been read.
  kHeartbeat = 8,
  // For a keyed actor. `incarnation` is the owner's lease, `target` the shard's
  // fencing token and `key` "<kind>/<key>".
  kKeyed = 9,
  // Answers a request that reached no actor and may be sent again. With no
  // `call` it answers all that are outstanding, and the link is about to close.
  kRefused = 10,
  // Flow control. It is answered when the target actor, or else the kind that
  // `key` names, has capacity for more messages.
  kCredit = 11,
};

// A view of one frame.
struct WireFrame {
  FrameKind kind = {};
  uint32_t timeout_ms = 0;
  uint64_t incarnation = 0;
  uint64_t target = 0;
  uint64_t call = 0;
  std::string_view type;  // The full name of the body's protobuf type.
  std::string_view key;
  std::string_view body;
  // When encoding, this is serialised in place of `body`.
  const google::protobuf::MessageLite* message = nullptr;
};

// `bytes` is a frame without its length prefix. Returns false if the header,
// the type and the key do not fit in it. The frame's kind is not validated.
bool ParseFrame(std::string_view bytes, WireFrame& frame);

// Finds the frames in one link's input. The first frame is limited to
// kMaxHelloBytes, and later ones to kMaxFrameBytes.
class FrameDecoder {
 public:
  // Gives how much input the frame takes up, or zero if it is not complete.
  absl::StatusOr<size_t> Decode(std::string_view input, WireFrame& frame);

 private:
  bool first_ = true;
  LengthPrefixCodec codec_{kMaxHelloBytes};
};

// Makes frames in a buffer that it reuses.
class FrameEncoder {
 public:
  // On success, `bytes` is the frame with its length prefix. It is valid until
  // the next call.
  absl::Status Encode(const WireFrame& frame, std::string_view& bytes);

 private:
  std::string buffer_;
};

// The frame refers to the text of `error`.
WireFrame ErrorFrame(uint64_t call, const absl::Status& error);
// The status that a kError frame carries, which is never OK.
absl::Status StatusFromFrame(const WireFrame& frame);

WireFrame HelloFrame(std::string_view cluster);
// Whether a peer that opens with this frame belongs to `cluster`.
absl::Status CheckHello(const WireFrame& frame, std::string_view cluster);

// Text from a peer or a user, shortened and escaped for an error message.
std::string Quoted(std::string_view text);

// The abseil of Debian 12 has a string_view of its own.
inline absl::string_view AbslView(std::string_view text) {
  return {text.data(), text.size()};
}

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_WIRE_H_
