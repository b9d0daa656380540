// TLS and WebSocket over loopback. Both ends of every connection are on one
// loop, so each figure is the cost of the client and the server together.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "benchmarks/features/harness.h"
#include "pinwheel/net/http/server.h"
#include "pinwheel/net/http/websocket.h"
#include "pinwheel/net/tls/tls.h"
#include "pinwheel/tests/net/tls/authority.h"

namespace pinwheel::bench {
namespace {

// Makes connections with P-256 certificates, and keeps both ends of the latest.
class TlsPair {
 public:
  TlsPair()
      : acceptor_(EventLoop::Here(),
                  ListeningSocket::Bind("127.0.0.1:0").value(),
                  [this](Socket socket) {
                    server->Open(std::move(socket), server_options_);
                  }) {}

  Task<> Connect() {
    client.emplace(EventLoop::Here());
    server.emplace(EventLoop::Here());
    client->Open((co_await Dial(acceptor_.address().ToString())).value(),
                 client_options_);
    Check(co_await client->Opened());
    Check(co_await server->Opened());
  }

  std::optional<Stream> client;
  std::optional<Stream> server;

 private:
  TestAuthority authority_;
  StreamOptions server_options_ = {
      TlsContext::Server({.identities = {authority_.Issue("server")}}).value()};
  StreamOptions client_options_ = {
      TlsContext::Client({.ca_file = authority_.file()}).value()};
  Acceptor acceptor_;
};

// An operation is a connect and a full TLS 1.3 handshake.
void TlsHandshake(benchmark::State& state) {
  RunInActor(1, [&](Driver& /*driver*/) -> Task<> {
    TlsPair pair;
    for ([[maybe_unused]] auto iteration : state) co_await pair.Connect();
    ReportOperations(state, 1);
  });
}
BENCHMARK(TlsHandshake)->Name("tls_handshake")->UseRealTime();

// An operation is one KiB, written in pieces of the given size.
void TlsBulk(benchmark::State& state) {
  RunInActor(1, [&](Driver& /*driver*/) -> Task<> {
    constexpr size_t kBytes = size_t{1} << 20;
    const std::string piece(state.range(0), 'x');
    TlsPair pair;
    co_await pair.Connect();
    for ([[maybe_unused]] auto iteration : state) {
      for (size_t sent = 0; sent < kBytes; sent += piece.size()) {
        pair.client->Write(piece);
      }
      for (size_t received = 0; received < kBytes;) {
        received += (co_await pair.server->Read()).value().size();
      }
    }
    ReportOperations(state, kBytes >> 10);
  });
}
BENCHMARK(TlsBulk)->Name("tls_bulk")->Arg(64)->Arg(64 << 10)->UseRealTime();

// An operation is the delivery of 64 bytes to one member. The arguments are the
// number of members, and how many messages each gets at a time.
void WebSocketFanOut(benchmark::State& state) {
  RunInActor(1, [&](Driver& driver) -> Task<> {
    // A session moves its socket here, and ends.
    std::vector<WebSocket> members;
    HttpRoutes routes;
    routes.Get("/", [&](const HttpRequest& request) {
      return AcceptWebSocket(request, [&](WebSocket& socket) -> Task<> {
        members.push_back(std::move(socket));
        co_return;
      });
    });
    const auto server = driver.Spawn<HttpServer>("127.0.0.1:0", routes);
    const std::string url =
        "ws://" + (co_await server.Ask(GetAddress{})).value().ToString();
    std::vector<WebSocket> clients;
    while (std::ssize(clients) < state.range(0)) {
      clients.push_back((co_await ConnectWebSocket(url)).value());
    }

    for ([[maybe_unused]] auto iteration : state) {
      for (int i = 0; i < state.range(1); ++i) {
        const SharedWebSocketMessage message({std::string(64, 'x')});
        for (WebSocket& member : members) Check(member.Send(message));
      }
      for (WebSocket& client : clients) {
        for (int i = 0; i < state.range(1); ++i) {
          Check((co_await client.Receive()).status());
        }
      }
    }
    ReportOperations(state, state.range(0) * state.range(1));
  });
}
BENCHMARK(WebSocketFanOut)
    ->Name("websocket_fan_out")
    ->ArgsProduct({{40, 400}, {1, 64}})
    ->UseRealTime();

}  // namespace
}  // namespace pinwheel::bench
