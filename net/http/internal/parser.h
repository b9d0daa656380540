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

  // What a server needs of each request, which saves it a search.
  int host_count = 0;
  std::string_view expect;
  std::string_view traceparent;
};

// Why a message is refused, and the status with which a server says so.
struct HttpError {
  explicit operator bool() const { return status != 0; }

  int status = 0;
  const char* text = "";
};

// Each Read takes what it can use off `input`, and must be offered the rest
// again. It gives false if it needs more, or has set error(), which is final.
// Time is linear in the input, however that is split.
class HttpParser {
 public:
  enum Kind : uint8_t { kRequest, kResponse, kResponseToHead };

  // The limit holds for a chunk's size line and for the trailer too.
  explicit HttpParser(size_t max_head_bytes);
  // Leaves `other` ready for the next message.
  HttpParser(HttpParser&& other) noexcept;
  ~HttpParser();

  bool ReadHead(Kind kind, std::string_view& input, HttpHead& head);
  // Whether the message whose head was read has more to it.
  bool in_body() const { return message_ != nullptr; }
  // Appends to `body`, and gives true at the end of the message.
  bool ReadBody(std::string_view& input, std::string& body);
  // The input has ended within a body. Gives whether that is its proper end.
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
