#include "pinwheel/net/http/internal/parser.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "pinwheel/loop/pool_allocator.h"
#include "pinwheel/net/http/internal/text.h"

// Beast 1.81 asserts, wrongly, that an empty chunked body never arrives with
// its last byte apart from the rest. The code after that assertion is right.
#define BOOST_DISABLE_ASSERTS
#include "boost/beast/http/basic_parser.hpp"
#include "boost/beast/http/status.hpp"
#include "boost/version.hpp"

namespace pinwheel::internal::http {
namespace {

namespace beast = boost::beast;

constexpr HttpError kAmbiguousLength = {400, "the body's length is ambiguous"};

HttpError Translate(const beast::error_code& error) {
  switch (static_cast<beast::http::error>(error.value())) {
    case beast::http::error::bad_method:
    case beast::http::error::bad_target:
    case beast::http::error::bad_status:
    case beast::http::error::bad_reason:
      return {400, "the first line is malformed"};
    case beast::http::error::bad_version:
      return {400, "the first line does not name HTTP/1.1 or HTTP/1.0"};
    case beast::http::error::bad_content_length:
      return {400, "Content-Length is malformed, or joins Transfer-Encoding"};
    case beast::http::error::multiple_content_length:
    case beast::http::error::bad_transfer_encoding:
      return kAmbiguousLength;
    case beast::http::error::bad_chunk:
    case beast::http::error::bad_chunk_extension:
      return {400, "a chunk is malformed"};
    case beast::http::error::bad_line_ending:
      return {400, "lines must end in CRLF"};
    case beast::http::error::partial_message:
      return {400, "the body ends early"};
    default:
      return {400, "a header is malformed"};
  }
}

}  // namespace

// A Beast parser handles only one message, and has different types for requests
// and responses. This interface hides the type.
class HttpParser::Message : public PoolAllocated {
 public:
  virtual ~Message() = default;

  virtual HttpError ParseHead(std::string_view text, HttpHead& head) = 0;
  virtual HttpError ParseBody(std::string_view& input, std::string& body) = 0;
  virtual HttpError ParseEnd() = 0;
  virtual bool done() const = 0;
};

template <bool kIsRequest>
class HttpParser::BeastMessage final : public Message,
                                       beast::http::basic_parser<kIsRequest> {
 public:
  explicit BeastMessage(bool skip_body) {
    this->header_limit(std::numeric_limits<uint32_t>::max());
    this->body_limit(std::numeric_limits<uint64_t>::max());
    this->skip(skip_body);
  }

  HttpError ParseHead(std::string_view text, HttpHead& head) override {
    beast::error_code error;
    head_ = &head;
    this->put(boost::asio::const_buffer(text.data(), text.size()), error);
    head_ = nullptr;
    if (error) return Translate(error);
    // Beast ignores a coding that it does not know, and so would take the body
    // for the next message.
    if (codings_ != 0 && (!this->chunked() || !head.is_1_1)) {
      return kAmbiguousLength;
    }
    if (has_other_coding_) {
      return {501, "the only transfer coding is \"chunked\""};
    }
    head.keep_alive = this->keep_alive();
    if (const auto length = this->content_length()) {
      head.content_length = *length;
    }
    const size_t fields_from = text.find('\n') + 1;
    head.fields = text.substr(fields_from, text.size() - 2 - fields_from);
    this->eager(true);
    return {};
  }

  HttpError ParseBody(std::string_view& input, std::string& body) override {
    beast::error_code error;
    body_ = &body;
    input.remove_prefix(this->put(
        boost::asio::const_buffer(input.data(), input.size()), error));
    if (has_broken_chunk_line_) return Translate(beast::http::error::bad_chunk);
    if (!error || error == beast::http::error::need_more) return {};
    return Translate(error);
  }

  HttpError ParseEnd() override {
    beast::error_code error;
    this->put_eof(error);
    return error ? Translate(error) : HttpError();
  }

  bool done() const override { return this->is_done(); }

 private:
  using Error = beast::error_code;
  using Text = beast::string_view;

  void on_request_impl(beast::http::verb /*verb*/, Text method, Text target,
                       int version, Error& /*error*/) override {
    head_->method = method;
    head_->target = target;
    head_->is_1_1 = version == 11;
  }

  void on_response_impl(int status, Text /*reason*/, int version,
                        Error& /*error*/) override {
    head_->status = status;
    head_->is_1_1 = version == 11;
  }

#if BOOST_VERSION >= 109000
  void on_trailer_field_impl(beast::http::field /*field*/, Text /*name*/,
                             Text /*value*/, Error& /*error*/) override {}
#endif

  void on_field_impl(beast::http::field field, Text name, Text value,
                     Error& /*error*/) override {
    // Ignore trailer fields, so that they cannot be mistaken for headers.
    if (head_ == nullptr) return;
    if (field == beast::http::field::host) {
      ++head_->host_count;
    } else if (field == beast::http::field::expect) {
      head_->expect = value;
    } else if (field == beast::http::field::transfer_encoding) {
      has_other_coding_ = ++codings_ > 1 || !SameIgnoringCase(value, "chunked");
    } else if (SameIgnoringCase(name, "traceparent")) {
      head_->traceparent = value;
    }
  }

  size_t on_body_impl(Text bytes, Error& /*error*/) override {
    body_->append(bytes.data(), bytes.size());
    return bytes.size();
  }

  size_t on_chunk_body_impl(uint64_t /*left*/, Text bytes,
                            Error& error) override {
    return on_body_impl(bytes, error);
  }

  // Beast allows a line feed inside a quoted chunk extension. A proxy might end
  // the line there and so frame the body differently, so it is refused.
  void on_chunk_header_impl(uint64_t /*size*/, Text extensions,
                            Error& /*error*/) override {
    if (extensions.find('\n') != Text::npos) has_broken_chunk_line_ = true;
  }

  void on_header_impl(Error& /*error*/) override {}
  void on_body_init_impl(const boost::optional<uint64_t>& /*length*/,
                         Error& /*error*/) override {}
  void on_finish_impl(Error& /*error*/) override {}

  HttpHead* head_ = nullptr;
  std::string* body_ = nullptr;
  int codings_ = 0;
  bool has_other_coding_ = false;
  bool has_broken_chunk_line_ = false;
};

HttpParser::HttpParser(size_t max_head_bytes)
    : max_head_bytes_(max_head_bytes) {}

HttpParser::HttpParser(HttpParser&& other) noexcept = default;
HttpParser::~HttpParser() = default;

bool HttpParser::Refuse(HttpError error) {
  error_ = error;
  return false;
}

// Returns the size of the head, or zero if it is incomplete or invalid. Beast
// is given only complete heads, so that all the views in an HttpHead point into
// the same input.
size_t HttpParser::FindHead(std::string_view input) {
  const std::string_view text = input.substr(0, max_head_bytes_);
  for (size_t end = text.find('\n', searched_); end != std::string_view::npos;
       end = text.find('\n', end + 1)) {
    if (text[end - 1] != '\r') {
      error_ = Translate(beast::http::error::bad_line_ending);
      return 0;
    }
    if (text[end - 2] == '\n') return end + 1;
    if (end + 1 < text.size() && absl::ascii_isblank(text[end + 1])) {
      error_ = {400, "a header line must not begin with white space"};
      return 0;
    }
  }
  if (text.size() == max_head_bytes_) {
    error_ = text.find('\n') == std::string_view::npos
                 ? HttpError{414, "the first line is too long"}
                 : HttpError{431, "the headers are too large"};
  }
  searched_ = text.size() - 1;
  return 0;
}

bool HttpParser::ReadHead(Kind kind, std::string_view& input, HttpHead& head) {
  while (input.starts_with('\r') || input.starts_with('\n')) {
    input.remove_prefix(1);
  }
  if (input.empty() || error_) return false;
  if (!absl::ascii_isgraph(input.front())) {
    constexpr char kTlsHandshake = 22;
    return Refuse({400, input.front() == kTlsHandshake
                            ? "this is TLS, where plain HTTP was expected"
                            : "this is not HTTP"});
  }
  const size_t size = FindHead(input);
  if (size == 0) return false;
  searched_ = 0;

  if (kind == kRequest) {
    message_ = std::make_unique<BeastMessage<true>>(false);
  } else {
    message_ = std::make_unique<BeastMessage<false>>(kind == kResponseToHead);
  }
  const HttpError error = message_->ParseHead(input.substr(0, size), head);
  if (error) return Refuse(error);
  input.remove_prefix(size);
  if (message_->done()) message_ = nullptr;
  return true;
}

bool HttpParser::ReadBody(std::string_view& input, std::string& body) {
  if (input.empty() || error_) return false;
  if (const HttpError error = message_->ParseBody(input, body)) {
    return Refuse(error);
  }
  if (message_->done()) {
    message_ = nullptr;
  } else if (input.size() >= max_head_bytes_) {
    error_ = {431, "a chunk's size line or the trailer is too large"};
  }
  return !in_body();
}

bool HttpParser::ReadEnd() {
  if (const HttpError error = message_->ParseEnd()) return Refuse(error);
  message_ = nullptr;
  return true;
}

std::string_view ReasonPhrase(int status) {
  const beast::http::status known = beast::http::int_to_status(status);
  if (known == beast::http::status::unknown) return "";
  return beast::http::obsolete_reason(known);
}

}  // namespace pinwheel::internal::http
