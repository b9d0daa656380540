#include "pinwheel/net/http/internal/writer.h"

#include <array>
#include <charconv>
#include <memory>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "pinwheel/loop/sleep.h"

namespace pinwheel::internal::http {
namespace {

constexpr size_t kUsualHeadBytes = 480;
// From this size, a body is handed over instead of copied.
constexpr size_t kSharedBodyBytes = size_t{16} << 10;

}  // namespace

HttpWriter::HttpWriter(Stream& stream) : stream_(stream) {
  head_.reserve(kUsualHeadBytes);
}

void HttpWriter::AppendNumber(uint64_t number) {
  std::array<char, 20> digits;
  head_.append(
      digits.data(),
      std::to_chars(digits.begin(), digits.end(), number).ptr - digits.data());
}

void HttpWriter::AppendFields(const HttpHeaders& headers) {
  if (!HeaderText::MayHaveSpecialFields(headers))
    return Append(HeaderText::Of(headers));
  for (const auto [name, value] : headers) {
    if (HeaderText::IsFraming(name)) continue;
    head_.append(name).append(": ").append(value).append("\r\n");
  }
}

void HttpWriter::DeclareLength(uint64_t length) {
  bytes_left_ = length;
  Append("Content-Length: ");
  AppendNumber(length);
  Append("\r\n");
}

void HttpWriter::DeclareChunked() {
  chunked_ = true;
  Append("Transfer-Encoding: chunked\r\n");
}

void HttpWriter::Write(std::string_view body) {
  Append("\r\n");
  stream_.Write(head_);
  WritePiece(body);
}

void HttpWriter::Write(std::string&& body) {
  if (chunked_ || body.size() < kSharedBodyBytes) {
    return Write(std::string_view(body));
  }
  Write(std::string_view());
  if (bytes_left_) *bytes_left_ -= body.size();
  stream_.WriteShared(std::make_shared<const std::string>(std::move(body)));
}

void HttpWriter::WritePiece(std::string_view piece) {
  if (piece.empty()) return;
  if (bytes_left_) *bytes_left_ -= piece.size();
  if (!chunked_) return stream_.Write(piece);
  // The chunk goes in a single write. One write may take the stream past
  // StreamOptions::max_unsent, but a further write would then abort it.
  stream_.Write(absl::StrCat(absl::Hex(piece.size()), "\r\n",
                             absl::string_view(piece.data(), piece.size()),
                             "\r\n"));
}

Task<absl::Status> HttpWriter::WriteRest(BodyStream pieces) {
  while (true) {
    co_await OrReturn(co_await stream_.CaughtUp());
    const auto piece = co_await OrReturn(co_await pieces.Next());
    if (bytes_left_ &&
        (piece ? piece->size() > *bytes_left_ : *bytes_left_ != 0)) {
      co_return absl::InvalidArgumentError(
          "the streamed body is not as long as its Content-Length says");
    }
    if (!piece) break;
    WritePiece(*piece);
    // If neither the source nor the peer ever makes this task wait, it would
    // otherwise keep the loop from all other work.
    co_await Yield();
  }
  if (chunked_) stream_.Write("0\r\n\r\n");
  co_return absl::OkStatus();
}

std::optional<uint64_t> StatedLength(const HttpHeaders& headers,
                                     std::string_view first_piece) {
  const std::string text(headers.Get("Content-Length").value_or(""));
  uint64_t length = 0;
  if (!absl::SimpleAtoi(text, &length) || length < first_piece.size()) {
    return std::nullopt;
  }
  return length;
}

}  // namespace pinwheel::internal::http
