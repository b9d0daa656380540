#include "pinwheel/net/http/headers.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"

namespace pinwheel {

using internal::http::SameIgnoringCase;
using internal::http::TakeUntil;
using internal::http::Trim;

HttpHeaders::Field HttpHeaders::iterator::operator*() const {
  std::string_view rest = rest_;
  const std::string_view name = TakeUntil(rest, ':');
  return {name, Trim(TakeUntil(rest, '\r'))};
}

HttpHeaders::HttpHeaders(std::initializer_list<Field> fields) {
  for (const auto& [name, value] : fields) Add(name, value);
}

void HttpHeaders::Add(std::string_view name, std::string_view value) {
  if (!internal::http::IsToken(name)) {
    return status_.Update(absl::InvalidArgumentError(
        internal::http::Quote(name) + " cannot be the name of a header"));
  }
  if (std::ranges::any_of(
          value, [](char c) { return absl::ascii_iscntrl(c) && c != '\t'; })) {
    return status_.Update(absl::InvalidArgumentError(
        "the header " + std::string(name) +
        " has a line break or another control character in its value"));
  }
  may_have_special_fields_ = may_have_special_fields_ ||
                             internal::http::HeaderText::IsFraming(name) ||
                             SameIgnoringCase(name, "Date");
  // The arguments may be views of `text_`.
  internal::http::PooledString line;
  line.reserve(name.size() + value.size() + 4);
  text_ += line.append(name).append(": ").append(value).append("\r\n");
}

void HttpHeaders::Set(std::string_view name, std::string_view value) {
  const HttpHeaders field = {{name, value}};
  Remove(name);
  text_ += field.text_;
  status_.Update(field.status_);
  may_have_special_fields_ =
      may_have_special_fields_ || field.may_have_special_fields_;
}

void HttpHeaders::Remove(std::string_view name) {
  internal::http::PooledString kept;
  for (std::string_view rest = text_; !rest.empty();) {
    const std::string_view line = TakeUntil(rest, '\n');
    if (!SameIgnoringCase(line.substr(0, line.find(':')), name)) {
      kept.append(line).append("\n");
    }
  }
  text_ = std::move(kept);
}

std::optional<std::string_view> HttpHeaders::Get(std::string_view name) const {
  for (const Field field : *this) {
    if (SameIgnoringCase(field.name, name)) return field.value;
  }
  return std::nullopt;
}

bool HttpHeaders::Lists(std::string_view name, std::string_view item) const {
  for (Field field : *this) {
    if (!SameIgnoringCase(field.name, name)) continue;
    while (!field.value.empty()) {
      if (SameIgnoringCase(Trim(TakeUntil(field.value, ',')), item))
        return true;
    }
  }
  return false;
}

bool internal::http::HeaderText::IsFraming(std::string_view name) {
  return SameIgnoringCase(name, "Content-Length") ||
         SameIgnoringCase(name, "Transfer-Encoding") ||
         SameIgnoringCase(name, "Connection");
}

}  // namespace pinwheel
