// The header fields of a request or a response, in order. The letter case of a
// name does not matter.
//
//   HttpHeaders headers = {{"Accept", "text/plain"}};
//   headers.Add("Cookie", "a=1");
//   for (const auto& [name, value] : headers) Print(name, value);

#ifndef PINWHEEL_NET_HTTP_HEADERS_H_
#define PINWHEEL_NET_HTTP_HEADERS_H_

#include <initializer_list>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "pinwheel/net/http/internal/text.h"

namespace pinwheel {
namespace internal::http {
class HeaderText;
}  // namespace internal::http

// The views that it gives are valid until it is changed, moved or destroyed.
class HttpHeaders {
 public:
  struct Field {
    std::string_view name;
    std::string_view value;
  };

  class iterator {
   public:
    explicit iterator(std::string_view rest) : rest_(rest) {}
    Field operator*() const;
    iterator& operator++() {
      internal::http::TakeUntil(rest_, '\n');
      return *this;
    }
    bool operator==(const iterator& other) const {
      return rest_.size() == other.rest_.size();
    }

   private:
    std::string_view rest_;
  };

  HttpHeaders() = default;
  HttpHeaders(std::initializer_list<Field> fields);

  // The field is not added if its name is not an HTTP token, or if its value
  // has a line break or another control character. That sets status(), and a
  // message with such headers is never sent.
  void Add(std::string_view name, std::string_view value);
  // Replaces every field of that name.
  void Set(std::string_view name, std::string_view value);
  void Remove(std::string_view name);

  // The value of the first field of that name.
  std::optional<std::string_view> Get(std::string_view name) const;
  // Whether a field of that name has `item` in its comma-separated list, in any
  // letter case.
  bool Lists(std::string_view name, std::string_view item) const;

  iterator begin() const { return iterator(text_); }
  iterator end() const { return iterator({}); }
  const absl::Status& status() const { return status_; }

 private:
  friend class internal::http::HeaderText;

  // "Name: value\r\n" for each field.
  internal::http::PooledString text_;
  absl::Status status_;
  // False only if there is certainly no Date field and no framing field (see
  // HeaderText::IsFraming). `text_` can then be sent without being examined.
  bool may_have_special_fields_ = false;
};

namespace internal::http {

// Gives the library direct access to the text of an HttpHeaders. Text that is
// assigned here is not validated, so it must be known to be well formed.
class HeaderText {
 public:
  static void Assign(HttpHeaders& headers, std::string_view text) {
    headers.text_ = text;
    headers.may_have_special_fields_ = true;
  }
  // Like Assign, for text that has no Date field and no framing field.
  static void AssignPlain(HttpHeaders& headers, std::string_view text) {
    headers.text_ = text;
  }
  static std::string_view Of(const HttpHeaders& headers) {
    return headers.text_;
  }
  static bool MayHaveSpecialFields(const HttpHeaders& headers) {
    return headers.may_have_special_fields_;
  }
  // Whether this is a field that the library writes itself, instead of copying
  // the user's: Content-Length, Transfer-Encoding or Connection.
  static bool IsFraming(std::string_view name);
};

}  // namespace internal::http
}  // namespace pinwheel

#endif  // PINWHEEL_NET_HTTP_HEADERS_H_
