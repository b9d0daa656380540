// Reads a request's body piece by piece, for a handler that takes it as a
// stream.

#ifndef PINWHEEL_NET_HTTP_INTERNAL_UPLOAD_H_
#define PINWHEEL_NET_HTTP_INTERNAL_UPLOAD_H_

#include <cstddef>

#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/net/http/body_stream.h"
#include "pinwheel/net/http/internal/parser.h"
#include "pinwheel/net/http/internal/reader.h"
#include "pinwheel/net/stream.h"

namespace pinwheel::internal::http {

// The handler may keep this object after the connection has been destroyed.
class Upload {
 public:
  // Takes over the message that `parser` is reading, and leaves `parser` ready
  // for the next one.
  Upload(Stream& stream, HttpParser& parser, size_t max_bytes,
         Duration timeout);

  Task<BodyPiece> Next();
  // Stops this object from using the stream. If the body is incomplete, later
  // calls of Next give kCancelled.
  void Abandon() { abandoned_ = true; }

  bool complete() const { return !parser_.in_body() && !error_; }
  // What the client has done wrong, if anything.
  const HttpError& error() const { return error_; }

 private:
  HttpParser parser_;
  HttpReader reader_;
  size_t bytes_left_;
  Duration timeout_;
  HttpError error_;
  bool abandoned_ = false;
};

}  // namespace pinwheel::internal::http

#endif  // PINWHEEL_NET_HTTP_INTERNAL_UPLOAD_H_
