#include "pinwheel/net/http/message.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "pinwheel/net/http/internal/text.h"

namespace pinwheel {
namespace {

using internal::http::TakeUntil;

HttpResponse WithField(std::string_view field, std::string&& body, int status) {
  HttpResponse response = {.status = status, .body = std::move(body)};
  internal::http::HeaderText::AssignPlain(response.headers, field);
  return response;
}

std::string DecodeQueryText(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  return internal::http::PercentDecode(spaced);
}

}  // namespace

HttpResponse HttpResponse::Text(std::string body, int status) {
  return WithField("Content-Type: text/plain; charset=utf-8\r\n",
                   std::move(body), status);
}

HttpResponse HttpResponse::Html(std::string body, int status) {
  return WithField("Content-Type: text/html; charset=utf-8\r\n",
                   std::move(body), status);
}

HttpResponse HttpResponse::Json(std::string body, int status) {
  return WithField("Content-Type: application/json\r\n", std::move(body),
                   status);
}

std::string_view HttpRequest::path() const {
  return std::string_view(url).substr(0, url.find('?'));
}

std::optional<std::string> HttpRequest::Query(std::string_view name) const {
  std::string_view query = url;
  TakeUntil(query, '?');
  while (!query.empty()) {
    std::string_view pair = TakeUntil(query, '&');
    if (DecodeQueryText(TakeUntil(pair, '=')) == name) {
      return DecodeQueryText(pair);
    }
  }
  return std::nullopt;
}

std::string HttpRequest::Param(std::string_view name) const {
  for (const auto& [key, value] : params) {
    if (key == name) return value;
  }
  return "";
}

std::string UrlEncode(std::string_view text) {
  return internal::http::PercentEncode(text, [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_' ||
           c == '~';
  });
}

}  // namespace pinwheel
