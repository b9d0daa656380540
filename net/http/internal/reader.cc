#include "pinwheel/net/http/internal/reader.h"

#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/any_invocable.h"

namespace pinwheel::internal::http {
namespace {

// Lets Stream::Read drive an HttpParser. Whatever `parse` consumes is reported
// as one frame with an empty payload.
class ParserCodec final : public Codec {
 public:
  using Parse = absl::AnyInvocable<void(std::string_view& input)>;

  ParserCodec(const HttpParser& parser, Parse parse)
      : parser_(parser), parse_(std::move(parse)) {}

  absl::StatusOr<Frame> Decode(std::string_view input) override {
    const size_t size = input.size();
    parse_(input);
    if (parser_.error()) return absl::DataLossError(parser_.error().text);
    return Frame{.size = size - input.size()};
  }
  absl::StatusOr<std::string_view> DecodeLast(
      std::string_view /*rest*/) override {
    return absl::OutOfRangeError("the input has ended");
  }
  absl::Status Encode(std::string_view /*payload*/, Sink /*write*/) override {
    return absl::FailedPreconditionError("this codec only reads");
  }

 private:
  const HttpParser& parser_;
  Parse parse_;
};

}  // namespace

Task<absl::Status> HttpReader::ReadResponseHead(HttpParser::Kind kind,
                                                HttpResponse& response) {
  bool complete = false;
  ParserCodec codec(parser_, [&](std::string_view& input) {
    HttpHead head;
    complete = parser_.ReadHead(kind, input, head);
    if (!complete) return;
    response.status = head.status;
    HeaderText::Assign(response.headers, head.fields);
    keep_alive_ = head.keep_alive;
    has_extra_input_ = !input.empty();
  });
  while (!complete) {
    const absl::Status read = (co_await stream_.Read(codec)).status();
    if (!read.ok()) co_return DescribeFailure(read);
  }
  co_return absl::OkStatus();
}

Task<BodyPiece> HttpReader::ReadPiece() {
  std::string piece;
  ParserCodec codec(parser_, [&](std::string_view& input) {
    parser_.ReadBody(input, piece);
    has_extra_input_ = !input.empty();
  });
  while (piece.empty() && parser_.in_body() && !parser_.error()) {
    const absl::Status read = (co_await stream_.Read(codec)).status();
    if (absl::IsOutOfRange(read)) {
      parser_.ReadEnd();
    } else if (!read.ok()) {
      co_return DescribeFailure(read);
    }
  }
  if (parser_.error()) co_return DescribeFailure({});
  if (piece.empty()) co_return std::nullopt;
  co_return std::move(piece);
}

absl::Status HttpReader::DescribeFailure(const absl::Status& read) const {
  if (parser_.error()) {
    return absl::DataLossError(std::string("bad HTTP: ") +
                               parser_.error().text);
  }
  if (!absl::IsOutOfRange(read)) return read;
  return absl::UnavailableError("the server closed without a response");
}

}  // namespace pinwheel::internal::http
