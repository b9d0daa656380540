#include "pinwheel/net/admin/admin.h"

#include <chrono>
#include <map>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "pinwheel/loop/blocking.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/trace/chrome_format.h"
#include "pinwheel/loop/trace/recording.h"
#include "pinwheel/net/address.h"
#include "pinwheel/net/admin/internal/inventory.h"
#include "pinwheel/net/admin/internal/json.h"
#include "pinwheel/net/admin/prometheus.h"
#include "pinwheel/net/http/server.h"

namespace pinwheel {
namespace internal {

extern const char kAdminPage[];  // Made from internal/page.html.

}  // namespace internal

namespace {

// An error is the client's mistake.
using Answer = Task<absl::StatusOr<HttpResponse>>;

constexpr size_t kMaxConnections = 256;
constexpr int kDefaultLimit = 100;
constexpr int kMaxLimit = 10'000;
constexpr int kDefaultTraceSeconds = 5;
constexpr int kMaxTraceSeconds = 60;

absl::StatusOr<int> Number(const HttpRequest& request, const char* name,
                           int otherwise, int most) {
  const std::optional<std::string> text = request.Query(name);
  int number = otherwise;
  if (text &&
      (!absl::SimpleAtoi(*text, &number) || number < 1 || number > most)) {
    return absl::InvalidArgumentError(
        absl::StrCat(name, " must be a whole number from 1 to ", most));
  }
  return number;
}

absl::StatusOr<internal::InventoryCursor> Cursor(const HttpRequest& request) {
  const std::string text = request.Query("from").value_or("0.0");
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, '.');
  internal::InventoryCursor cursor;
  if (!absl::SimpleAtoi(parts.first, &cursor.loop) || cursor.loop < 0 ||
      !absl::SimpleAtoi(parts.second, &cursor.slot) ||
      cursor.slot >= kMaxActorsPerLoop) {
    return absl::InvalidArgumentError("from must be the next of a page");
  }
  return cursor;
}

absl::StatusOr<internal::Rank> RankBy(const std::string& key) {
  using Actor = const ActorInfo&;
  const std::map<std::string, internal::Rank> ranks = {
      {"backlog", [](Actor actor) -> int64_t { return actor.backlog; }},
      {"children", [](Actor actor) -> int64_t { return actor.children; }},
      {"restarts", [](Actor actor) -> int64_t { return actor.restarts; }},
      {"wait", &internal::LongestWait}};
  const auto found = ranks.find(absl::AsciiStrToLower(key));
  if (found != ranks.end()) return found->second;
  return absl::InvalidArgumentError(
      "sort must be backlog, children, restarts or wait");
}

// Guards against DNS rebinding: a web page can point a name of its own at
// 127.0.0.1, and then read from it.
bool NamesNoOtherSite(const HttpRequest& request) {
  std::string host(request.headers.Get("Host").value_or("localhost"));
  if (host.ends_with(']') || host.find(':') == std::string::npos) host += ":80";
  const absl::StatusOr<Address> address = Address::Parse(host);
  return address.ok() && !address->known().empty();
}

// Lives on the admin's one loop.
class Pages {
 public:
  using Page = Answer (Pages::*)(const HttpRequest&);

  Pages(const Runtime& runtime, bool on_loopback)
      : runtime_(runtime), on_loopback_(on_loopback) {}

  Task<HttpResponse> Serve(Page page, HttpRequest request) {
    absl::StatusOr<HttpResponse> answer = HttpResponse::Text(
        "the Host header must be localhost or a numeric address\n", 403);
    if (!on_loopback_ || NamesNoOtherSite(request)) {
      answer = co_await (this->*page)(request);
    }
    if (!answer.ok()) {
      answer = HttpResponse::Text(absl::StrCat(answer.status().message(), "\n"),
                                  400);
    }
    answer->headers.Set("Cache-Control", "no-store");
    answer->headers.Set("X-Content-Type-Options", "nosniff");
    co_return *std::move(answer);
  }

  Answer Home(const HttpRequest& /*request*/) {
    HttpResponse response = HttpResponse::Html(internal::kAdminPage);
    response.headers.Set(
        "Content-Security-Policy",
        "default-src 'none'; connect-src 'self'; img-src data:; "
        "script-src 'unsafe-inline'; style-src 'unsafe-inline'");
    co_return response;
  }

  Answer Metrics(const HttpRequest& /*request*/) {
    HttpResponse response = HttpResponse::Text(PrometheusText(runtime_));
    response.headers.Set("Content-Type",
                         "text/plain; version=0.0.4; charset=utf-8");
    co_return response;
  }

  Answer Health(const HttpRequest& /*request*/) {
    std::string faults = runtime_.shutting_down() ? "shutting down\n" : "";
    for (int loop = 0; loop < runtime_.loop_count(); ++loop) {
      const std::string report = runtime_.stall(loop).report;
      if (!report.empty()) faults += report + "\n";
    }
    co_return faults.empty() ? HttpResponse::Text("ok\n")
                             : HttpResponse::Text(faults, 503);
  }

  Answer Loops(const HttpRequest& /*request*/) {
    co_return HttpResponse::Json(internal::LoopsJson(runtime_));
  }

  Answer Actors(const HttpRequest& request) {
    const int limit =
        co_await OrReturn(Number(request, "limit", kDefaultLimit, kMaxLimit));
    internal::Inventory<ActorInfo> inventory;
    if (const std::optional<std::string> sort = request.Query("sort")) {
      if (request.Query("from")) {
        co_return absl::InvalidArgumentError("a sorted list has no pages");
      }
      const internal::Rank rank = co_await OrReturn(RankBy(*sort));
      inventory = co_await internal::TopActors(runtime_, rank, limit);
    } else {
      const internal::InventoryCursor from = co_await OrReturn(Cursor(request));
      inventory = co_await internal::PageOfActors(runtime_, from, limit);
    }
    co_return HttpResponse::Json(internal::ActorsJson(inventory));
  }

  Answer Failures(const HttpRequest& request) {
    const int limit =
        co_await OrReturn(Number(request, "limit", kDefaultLimit, kMaxLimit));
    const internal::Inventory<FailureInfo> inventory =
        co_await internal::LatestFailures(runtime_, limit);
    co_return HttpResponse::Json(
        internal::FailuresJson(inventory, runtime_.loop(0).platform().Now()));
  }

  Answer Trace(const HttpRequest& request) {
    const int seconds = co_await OrReturn(
        Number(request, "seconds", kDefaultTraceSeconds, kMaxTraceSeconds));
    if (std::exchange(recording_, true)) {
      co_return HttpResponse::Text("another request is recording\n", 409);
    }
    const absl::Cleanup done = [this] { recording_ = false; };
    TraceRecording recording;
    co_await Sleep(std::chrono::seconds(seconds));
    absl::StatusOr<std::string> file = co_await RunBlocking(
        [spans = recording.Finish()] { return ToChromeFormat(spans); });
    co_return file.ok() ? HttpResponse::Json(*std::move(file))
                        : HttpResponse::Text(file.status().ToString(), 503);
  }

 private:
  const Runtime& runtime_;
  const bool on_loopback_;
  bool recording_ = false;
};

HttpRoutes Routes(const Runtime& runtime, bool on_loopback) {
  const auto pages = std::make_shared<Pages>(runtime, on_loopback);
  const std::pair<const char*, Pages::Page> paths[] = {
      {"/", &Pages::Home},          {"/metrics", &Pages::Metrics},
      {"/healthz", &Pages::Health}, {"/loops", &Pages::Loops},
      {"/actors", &Pages::Actors},  {"/failures", &Pages::Failures},
      {"/trace", &Pages::Trace}};
  HttpRoutes routes;
  for (const auto& [path, page] : paths) {
    routes.Get(path, [pages, page](HttpRequest request) {
      return pages->Serve(page, std::move(request));
    });
  }
  return routes;
}

}  // namespace

AdminServer::AdminServer()
    : own_runtime_({.loops = 1, .stall_threshold = kForever}) {}

absl::StatusOr<std::unique_ptr<AdminServer>> AdminServer::Start(
    const Runtime& runtime, const AdminOptions& options) {
  const absl::StatusOr<SocketAddress> address =
      SocketAddress::FromIp(options.host, options.port);
  if (!address.ok()) return address.status();
  const bool on_loopback =
      address->host().starts_with("127.") || address->host() == "::1";

  std::unique_ptr<AdminServer> admin(new AdminServer);
  const auto server = ServeHttp(
      admin->own_runtime_, address->ToString(), Routes(runtime, on_loopback),
      {.listen = {.max_connections = kMaxConnections}, .max_body_bytes = 0});
  if (!server.ok()) return server.status();
  admin->listener_ = server->listener;
  admin->address_ = server->address;
  return admin;
}

}  // namespace pinwheel
