// Writes an HTTP message to a Stream. This class decides how the body is
// delimited, so no header that a user sets can make that ambiguous.

#ifndef PINWHEEL_NET_HTTP_INTERNAL_WRITER_H_
#define PINWHEEL_NET_HTTP_INTERNAL_WRITER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/net/http/internal/text.h"
#include "pinwheel/net/http/message.h"
#include "pinwheel/net/stream.h"

namespace pinwheel::internal::http {

// Call the methods in the order in which they are declared.
class HttpWriter {
 public:
  explicit HttpWriter(Stream& stream);

  void Append(std::string_view text) { head_ += text; }
  void AppendNumber(uint64_t number);
  // Leaves out Content-Length, Transfer-Encoding and Connection, which the
  // library writes itself.
  void AppendFields(const HttpHeaders& headers);

  // Call one of these, or neither if there is no body or the body ends when the
  // connection closes.
  void DeclareLength(uint64_t length);
  void DeclareChunked();

  // Ends the head, and writes it and the body or the first piece of the body.
  void Write(std::string_view body);
  void Write(std::string&& body);
  // Writes the other pieces, at the peer's pace. After a failure the message is
  // incomplete, and the connection must be aborted.
  Task<absl::Status> WriteRest(BodyStream pieces);

 private:
  void WritePiece(std::string_view piece);

  Stream& stream_;
  PooledString head_;
  bool chunked_ = false;
  // What is still to come of a declared length.
  std::optional<uint64_t> bytes_left_;
};

// Returns the Content-Length that the user has set in `headers`. Returns
// std::nullopt if it is missing, malformed, or less than the size of
// `first_piece`, with which the body begins.
std::optional<uint64_t> StatedLength(const HttpHeaders& headers,
                                     std::string_view first_piece);

}  // namespace pinwheel::internal::http

#endif  // PINWHEEL_NET_HTTP_INTERNAL_WRITER_H_
