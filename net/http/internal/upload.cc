#include "pinwheel/net/http/internal/upload.h"

#include <optional>
#include <utility>

#include "pinwheel/loop/timeout.h"
#include "pinwheel/net/http/internal/exchange.h"

namespace pinwheel::internal::http {

Upload::Upload(Stream& stream, HttpParser& parser, size_t max_bytes,
               Duration timeout)
    : parser_(std::move(parser)),
      reader_(stream, parser_),
      bytes_left_(max_bytes),
      timeout_(timeout) {}

Task<BodyPiece> Upload::Next() {
  if (complete()) co_return std::nullopt;
  if (abandoned_) co_return absl::CancelledError("the request has ended");
  if (!error_) {
    BodyPiece piece = co_await WithTimeout(reader_.ReadPiece(), timeout_);
    const size_t size = piece.ok() && *piece ? (*piece)->size() : 0;
    if (piece.ok() && size <= bytes_left_) {
      bytes_left_ -= size;
      co_return piece;
    }
    if (piece.ok()) {
      error_ = kBodyTooLarge;
    } else if (parser_.error()) {
      error_ = parser_.error();
    } else if (absl::IsDeadlineExceeded(piece.status())) {
      error_ = kRequestTooSlow;
    } else {
      error_ = {400, "the connection ended within the body"};
    }
  }
  co_return absl::InvalidArgumentError(error_.text);
}

}  // namespace pinwheel::internal::http
