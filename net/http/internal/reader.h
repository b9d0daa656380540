// Runs an HttpParser over a Stream, for a coroutine. What follows the message
// stays in the stream.

#ifndef PINWHEEL_NET_HTTP_INTERNAL_READER_H_
#define PINWHEEL_NET_HTTP_INTERNAL_READER_H_

#include "absl/status/status.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/net/http/internal/parser.h"
#include "pinwheel/net/http/message.h"
#include "pinwheel/net/stream.h"

namespace pinwheel::internal::http {

// A malformed message is reported as kDataLoss.
class HttpReader {
 public:
  HttpReader(Stream& stream, HttpParser& parser)
      : stream_(stream), parser_(parser) {}

  // Sets the status and the headers.
  Task<absl::Status> ReadResponseHead(HttpParser::Kind kind,
                                      HttpResponse& response);
  Task<BodyPiece> ReadPiece();

  // Whether the last response has ended, with nothing after it, and allows
  // another request.
  bool reusable() const {
    return keep_alive_ && !has_extra_input_ && !parser_.in_body();
  }

 private:
  absl::Status DescribeFailure(const absl::Status& read) const;

  Stream& stream_;
  HttpParser& parser_;
  bool keep_alive_ = false;
  bool has_extra_input_ = false;
};

}  // namespace pinwheel::internal::http

#endif  // PINWHEEL_NET_HTTP_INTERNAL_READER_H_
