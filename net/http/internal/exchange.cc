#include "pinwheel/net/http/internal/exchange.h"

#include <array>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/net/http/internal/traceparent.h"
#include "pinwheel/net/http/internal/url.h"

namespace pinwheel::internal::http {
namespace {

// Whether the decoded path has a "." or ".." segment or a null byte. Such a
// path is unsafe for a handler that uses it as a file name.
bool HasDotSegmentOrNullByte(std::string_view path) {
  if (path.find('%') == std::string_view::npos &&
      path.find("/.") == std::string_view::npos) {
    return false;
  }
  const std::string decoded = PercentDecode(path) + "/";
  return decoded.find("/../") != std::string::npos ||
         decoded.find("/./") != std::string::npos ||
         decoded.find('\0') != std::string::npos;
}

int StatusFor(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
      return 400;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kAlreadyExists:
      return 409;
    case absl::StatusCode::kUnimplemented:
      return 501;
    case absl::StatusCode::kResourceExhausted:
    case absl::StatusCode::kUnavailable:
      return 503;
    case absl::StatusCode::kDeadlineExceeded:
      return 504;
    default:
      return 500;
  }
}

absl::Status CheckResponse(const HttpResponse& response) {
  const bool is_final = response.status >= 200 && response.status <= 599;
  if (response.upgrade != nullptr ? response.status != 101 : !is_final) {
    return absl::InternalError(
        absl::StrCat("a response cannot have the status ", response.status));
  }
  if (response.headers.status().ok()) return absl::OkStatus();
  return absl::InternalError(response.headers.status().message());
}

// Returns the Date header line, which is formatted at most once a second on
// each thread. It avoids strftime, whose output depends on the locale.
std::string_view DateField() {
  static constexpr std::string_view kDays = "SunMonTueWedThuFriSat";
  static constexpr std::string_view kMonths =
      "JanFebMarAprMayJunJulAugSepOctNovDec";
  thread_local std::array<char, 96> text;
  thread_local size_t size = 0;
  thread_local time_t written_at = -1;
  const time_t now = time(nullptr);
  if (std::exchange(written_at, now) != now) {
    tm date = {};
    gmtime_r(&now, &date);
    size = std::snprintf(text.data(), text.size(),
                         "Date: %.3s, %02d %.3s %d %02d:%02d:%02d GMT\r\n",
                         &kDays[3 * date.tm_wday], date.tm_mday,
                         &kMonths[3 * date.tm_mon], 1900 + date.tm_year,
                         date.tm_hour, date.tm_min, date.tm_sec);
  }
  return {text.data(), size};
}

void AppendStatusLine(int status, HttpWriter& writer) {
  if (status == 200) return writer.Append("HTTP/1.1 200 OK\r\n");
  writer.Append("HTTP/1.1 ");
  writer.AppendNumber(status);
  writer.Append(" ");
  writer.Append(ReasonPhrase(status));
  writer.Append("\r\n");
}

}  // namespace

HttpError Exchange::Begin(const HttpHead& head, const ServerConfig& config) {
  is_head = head.method == "HEAD";
  is_1_1 = head.is_1_1;
  keep_alive = head.keep_alive;
  if (head.host_count > 1 || (is_1_1 && head.host_count == 0)) {
    return {400, "a request needs exactly one Host header"};
  }
  if (is_1_1 && !head.expect.empty()) {
    expects_continue = SameIgnoringCase(head.expect, "100-continue");
    if (!expects_continue) return {417, "only 100-continue can be expected"};
  }
  if (head.method != "GET") request.method = head.method;
  HeaderText::Assign(request.headers, head.fields);
  if (head.target.starts_with('/')) {
    request.url = head.target;
  } else if (absl::StatusOr<Url> url = Url::Parse(head.target); url.ok()) {
    request.url = std::move(url->target);
    request.headers.Set("Host", url->authority);
  } else {
    return {400, "the target is neither a path nor a URL"};
  }
  if (HasDotSegmentOrNullByte(request.path())) {
    return {400, "the path has a dot segment or a null byte"};
  }
  if (!head.traceparent.empty()) trace = ParseTraceparent(head.traceparent);

  route = config.routes.Find(request);
  max_body_bytes = config.options.max_body_bytes;
  if (route != nullptr) {
    max_body_bytes = route->options.max_body_bytes.value_or(
        route->options.stream_body ? SIZE_MAX : max_body_bytes);
  }
  if (head.content_length > max_body_bytes) return kBodyTooLarge;
  return {};
}

HttpResponse Exchange::ResponseFor(HttpResult result) const {
  const absl::Status failure =
      result.ok() ? CheckResponse(*result) : result.status();
  if (failure.ok()) {
    if (result->upgrade == nullptr || is_1_1) return *std::move(result);
    return HttpResponse::Text("an upgrade needs HTTP/1.1\n", 400);
  }
  const int status = StatusFor(failure.code());
  if (status < 500) {
    return HttpResponse::Text(absl::StrCat(failure.message(), "\n"), status);
  }
  // The cause may tell more about the server than a client should know.
  LogRouteFailure(*route, failure);
  return HttpResponse::Text(std::string(ReasonPhrase(status)) + "\n", status);
}

void LogRouteFailure(const Route& route, const absl::Status& failure) {
  Log(Severity::kError, absl::StrCat(route.method, " ", route.pattern,
                                     " failed: ", failure.ToString()));
}

void Exchange::Write(HttpResponse& response, HttpWriter& writer) {
  const HttpHeaders& headers = response.headers;
  const int status = response.status;
  const bool may_have_special_fields =
      HeaderText::MayHaveSpecialFields(headers);
  AppendStatusLine(status, writer);
  if (!may_have_special_fields || !headers.Get("Date"))
    writer.Append(DateField());
  writer.AppendFields(headers);
  if (may_have_special_fields && headers.Lists("Connection", "close"))
    keep_alive = false;

  const bool has_no_body = status == 101 || status == 204 || status == 304;
  if (!has_no_body) {
    // A handler for HEAD can state the length of a body that it leaves out.
    const bool may_state =
        response.stream || (is_head && response.body.empty());
    if (const auto stated =
            may_state ? StatedLength(headers, response.body) : std::nullopt) {
      writer.DeclareLength(*stated);
    } else if (!response.stream) {
      writer.DeclareLength(response.body.size());
    } else if (is_1_1) {
      writer.DeclareChunked();
    } else {
      keep_alive = false;
    }
  }
  if (status == 101) {
    writer.Append("Connection: Upgrade\r\n");
  } else if (!keep_alive) {
    writer.Append("Connection: close\r\n");
  } else if (!is_1_1) {
    writer.Append("Connection: keep-alive\r\n");
  }
  if (is_head || has_no_body) {
    response.body.clear();
    response.stream = {};
  }
  writer.Write(std::move(response.body));
}

}  // namespace pinwheel::internal::http
