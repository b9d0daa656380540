// Redis's wire protocol, RESP2: requests in, replies out.

#ifndef PINWHEEL_EXAMPLES_KV_SERVICE_RESP_H_
#define PINWHEEL_EXAMPLES_KV_SERVICE_RESP_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "pinwheel/net/codec.h"

namespace kv {

inline constexpr size_t kMaxValueBytes = size_t{32} << 20;
inline constexpr size_t kMaxRequestBytes = size_t{96} << 20;
inline constexpr size_t kMaxWords = size_t{1} << 20;
inline constexpr size_t kMaxInlineBytes = size_t{1} << 20;

struct Request {
  // Views of the input or of `unquoted`. A blank line has none.
  std::vector<std::string_view> words;
  std::string unquoted;
};

// Reads arrays of bulk strings, and commands typed as lines. It takes linear
// time however the input is split, and keeps none of it.
class RequestParser {
 public:
  // Returns the size of the request that `input` begins with. Zero means that
  // it is not complete, and the next call must begin with the same bytes.
  absl::StatusOr<size_t> Parse(std::string_view input, Request& request);

 private:
  absl::StatusOr<size_t> ParseArray(std::string_view input, Request& request);
  absl::StatusOr<size_t> ParseLine(std::string_view input, Request& request);

  pinwheel::LineCodec lines_{kMaxInlineBytes};
  // Of an incomplete array: where the first missing word begins, and how many
  // are missing.
  size_t resume_at_ = 0;
  int64_t missing_ = 0;
};

// As strict as Redis: no plus sign, white space or leading zero.
std::optional<int64_t> ParseInteger(std::string_view text);

// Bytes that are appended in many short pieces, which std::string does slowly.
class Buffer {
 public:
  size_t size() const { return size_; }
  std::string_view view(size_t from, size_t count) const {
    return {data_.get() + from, count};
  }

  void Append(std::string_view bytes) {
    if (bytes.empty()) return;
    std::memcpy(Room(bytes.size()), bytes.data(), bytes.size());
    size_ += bytes.size();
  }
  // A line such as ":42\r\n" or "*3\r\n".
  void AppendNumber(char type, int64_t number);
  void AppendBulk(std::string_view bytes);
  // Line breaks in `text` become spaces.
  void AppendError(std::string_view text);

  // Keeps the memory, unless there is much of it.
  void Clear();

 private:
  char* Room(size_t bytes) {
    if (capacity_ - size_ < bytes) Grow(bytes);
    return data_.get() + size_;
  }
  void Grow(size_t bytes);

  std::unique_ptr<char[]> data_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

inline constexpr std::string_view kOk = "+OK\r\n";
inline constexpr std::string_view kNotAnInteger =
    "value is not an integer or out of range";

}  // namespace kv

#endif  // PINWHEEL_EXAMPLES_KV_SERVICE_RESP_H_
