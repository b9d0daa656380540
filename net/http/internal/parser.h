// Reads HTTP/1 messages with Boost.Beast's parser, and refuses some that Beast
// would let through. No other file sees Beast.

#ifndef PINWHEEL_NET_HTTP_INTERNAL_PARSER_H_
#define PINWHEEL_NET_HTTP_INTERNAL_PARSER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace pinwheel::internal::http {

// A start line and its header fields. The views are of the parser's input.
struct HttpHead {
  std::string_view method;
  std::string_view target;
  int status = 0;
  bool is_1_1 = false;
  bool keep_alive = false;
  std::optional<uint64_t> content_length;
  // Every field, each with its line ending.
  std::string_view fields;

  // The parser picks out these fields, which a server needs for every request,
  // so that the server does not have to search for them.
  int host_count = 0;
  std::string_view expect;
  std::string_view traceparent;
};

// Why a message is refused, and the HTTP status that a server responds with. It
// converts to false if there is no error.
struct HttpError {
  explicit operator bool() const { return status != 0; }

  int status = 0;
  const char* text = "";
};

// ReadHead and ReadBody consume what they can from the front of `input`, and
// the caller must pass the rest again in the next call. They return false if
// they need more input or have set error(), after which nothing more is parsed.
// The running time is linear in the input, however that is split.
class HttpParser {
 public:
  enum Kind : uint8_t { kRequest, kResponse, kResponseToHead };

  // The limit holds for a chunk's size line and for the trailer too.
  explicit HttpParser(size_t max_head_bytes);
  // Leaves `other` ready for the next message.
  HttpParser(HttpParser&& other) noexcept;
  ~HttpParser();

  bool ReadHead(Kind kind, std::string_view& input, HttpHead& head);
  // Whether a head has been read and its body has not ended yet.
  bool in_body() const { return message_ != nullptr; }
  // Appends to `body`, and gives true at the end of the message.
  bool ReadBody(std::string_view& input, std::string& body);
  // Call this if the input ends while in_body() is true. Returns true if the
  // body is one that ends with the connection, and otherwise sets error().
  bool ReadEnd();

  const HttpError& error() const { return error_; }

 private:
  class Message;
  template <bool kIsRequest>
  class BeastMessage;

  size_t FindHead(std::string_view input);
  bool Refuse(HttpError error);

  size_t max_head_bytes_;
  size_t searched_ = 0;
  std::unique_ptr<Message> message_;
  HttpError error_;
};

// "Not Found" for 404.
std::string_view ReasonPhrase(int status);

}  // namespace pinwheel::internal::http

#endif  // PINWHEEL_NET_HTTP_INTERNAL_PARSER_H_
