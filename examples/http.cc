// An HTTP server with one route of each kind.
//
//   curl localhost:PORT/hello
//   curl localhost:PORT/hello/world
//   curl -T FILE localhost:PORT/echo
//   curl 'localhost:PORT/lines?count=3'
//   curl -X POST localhost:PORT/counters/visits
//
// With --certificate and --key it speaks HTTPS.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/flags/flag.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/examples/server.h"
#include "pinwheel/net/http/server.h"
#include "pinwheel/net/tls/tls.h"

ABSL_FLAG(std::string, certificate, "", "PEM file of the server's certificate");
ABSL_FLAG(std::string, key, "", "PEM file of its private key");
ABSL_FLAG(std::string, client_ca, "",
          "PEM file of the authorities that must vouch for each client");

namespace {

using pinwheel::HttpRequest;
using pinwheel::HttpResponse;

// State that requests from every loop share lives in an actor.
class Counters : public pinwheel::Actor<pinwheel::Protocol<HttpRequest>> {
 public:
  HttpResponse On(const HttpRequest& request) {
    const std::string name = request.Param("name");
    if (name.size() > kLongestName ||
        (counts_.size() == kMostCounters && !counts_.contains(name))) {
      return HttpResponse::Text("there is no room for that counter\n", 507);
    }
    return HttpResponse::Text(absl::StrCat(++counts_[name], "\n"));
  }

 private:
  static constexpr size_t kLongestName = 200;
  static constexpr size_t kMostCounters = 100'000;

  absl::flat_hash_map<std::string, int64_t> counts_;
};

// Each line is made when the client is ready for it.
absl::StatusOr<HttpResponse> Lines(const HttpRequest& request) {
  uint64_t count = 0;
  if (!absl::SimpleAtoi(request.Query("count").value_or("10"), &count)) {
    return absl::InvalidArgumentError("count must be a whole number");
  }
  HttpResponse response = HttpResponse::Text("");
  response.stream = pinwheel::BodyStream(
      [count,
       line = uint64_t{0}]() mutable -> pinwheel::Task<pinwheel::BodyPiece> {
        if (line == count) co_return std::nullopt;
        co_return absl::StrCat("line ", ++line, "\n");
      });
  return response;
}

pinwheel::HttpRoutes MakeRoutes(pinwheel::Runtime& runtime) {
  pinwheel::HttpRoutes routes;
  routes.Get("/hello", [](const HttpRequest&) {
    return HttpResponse::Text("Hello, world!\n");
  });
  routes.Get("/hello/{name}", [](const HttpRequest& request) {
    return HttpResponse::Text("Hello, " + request.Param("name") + "!\n");
  });
  routes.Get("/lines", Lines);
  routes.Add("*", "/echo", [](HttpRequest request) {
    return HttpResponse{
        .headers = {{"Content-Type", "application/octet-stream"}},
        .body = std::move(request.body)};
  });
  routes.Post("/counters/{name}",
              runtime.Supervise<Counters>({.daemon = true}));
  return routes;
}

absl::StatusOr<pinwheel::Listening> Serve(examples::Server& server) {
  pinwheel::HttpServerOptions options;
  const pinwheel::TlsIdentity identity = {absl::GetFlag(FLAGS_certificate),
                                          absl::GetFlag(FLAGS_key)};
  const std::string client_ca = absl::GetFlag(FLAGS_client_ca);
  if (!(identity.certificate_file + identity.key_file + client_ca).empty()) {
    const auto tls = pinwheel::TlsContext::Server({.identities = {identity},
                                                   .client_ca_file = client_ca,
                                                   .alpn = {"http/1.1"}});
    if (!tls.ok()) return tls.status();
    options.listen.stream.transport = *tls;
  }
  return pinwheel::ServeHttp(server.runtime(), server.address(),
                             MakeRoutes(server.runtime()), options);
}

}  // namespace

int main(int argc, char** argv) {
  examples::Server server(argc, argv);
  return server.RunListener(Serve(server));
}
