// Framing: how a stream of bytes divides into messages.
//
//   LineCodec lines;
//   absl::StatusOr<std::string> line = co_await stream.Read(lines);
//   absl::Status written = stream.Write(lines, "hello");
//
// A codec keeps state between calls, so each stream needs its own.

#ifndef PINWHEEL_NET_CODEC_H_
#define PINWHEEL_NET_CODEC_H_

#include <cstddef>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace pinwheel {

struct Frame {
  // A view of the input or of the codec's own memory.
  std::string_view payload;
  // How much input the frame takes up. Zero means that it is not complete.
  size_t size = 0;
};

class Codec {
 public:
  using Sink = absl::FunctionRef<void(std::string_view)>;

  virtual ~Codec() = default;

  // Finds the frame that `input` begins with. If that is not complete, the next
  // call has the same bytes and maybe more, so a codec that remembers how far
  // it has looked takes linear time. `input` is never empty.
  virtual absl::StatusOr<Frame> Decode(std::string_view input) = 0;

  // Called when the stream ends in the middle of a frame. Returns the payload
  // to deliver for the remaining bytes, or an error, which is the default.
  virtual absl::StatusOr<std::string_view> DecodeLast(std::string_view rest);

  // Passes the frame to `write`, in any number of pieces, or fails and passes
  // nothing.
  virtual absl::Status Encode(std::string_view payload, Sink write) = 0;
};

// No framing: a frame is whatever has arrived.
class RawCodec final : public Codec {
 public:
  absl::StatusOr<Frame> Decode(std::string_view input) override {
    return Frame{input, input.size()};
  }
  absl::Status Encode(std::string_view payload, Sink write) override {
    write(payload);
    return absl::OkStatus();
  }
};

// Lines that end in LF or CRLF. The last line of a stream needs no ending. A
// payload does not include the ending, and Encode refuses one that contains LF.
class LineCodec final : public Codec {
 public:
  static constexpr size_t kDefaultLimit = size_t{1} << 20;
  enum Ending : bool { kLf, kCrLf };

  // `ending` is what Encode writes.
  explicit LineCodec(size_t limit = kDefaultLimit, Ending ending = kLf)
      : limit_(limit), ending_(ending) {}

  absl::StatusOr<Frame> Decode(std::string_view input) override;
  absl::StatusOr<std::string_view> DecodeLast(std::string_view rest) override;
  absl::Status Encode(std::string_view payload, Sink write) override;

 private:
  size_t limit_;
  size_t searched_ = 0;
  Ending ending_;
};

// Each payload follows its length, as four bytes with the highest first.
class LengthPrefixCodec final : public Codec {
 public:
  static constexpr size_t kDefaultLimit = size_t{16} << 20;

  explicit LengthPrefixCodec(size_t limit = kDefaultLimit);

  absl::StatusOr<Frame> Decode(std::string_view input) override;
  absl::Status Encode(std::string_view payload, Sink write) override;

 private:
  size_t limit_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_CODEC_H_
