// The HTTP server and WebSocket among actors, on two loops.

#include <atomic>
#include <stdexcept>
#include <string>

#include "absl/strings/str_cat.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/submit.h"
#include "pinwheel/net/http/server.h"
#include "pinwheel/net/http/websocket_actor.h"
#include "pinwheel/tests/net/http/fixture.h"

namespace pinwheel::test {
namespace {

using namespace std::chrono_literals;
using ::testing::EndsWith;
using ::testing::HasSubstr;

std::string Get(const std::string& path) {
  return "GET " + path + " HTTP/1.1\r\nHost: test\r\n\r\n";
}

// What a test shares with its actors.
struct Gate {
  Task<> Pass() {
    ++arrived;
    while (!open) co_await Sleep(1ms);
  }
  std::atomic<int> arrived = 0;
  std::atomic<bool> open = false;
};

struct Work {};
class SlowActor : public Actor<Protocol<Work, HttpRequest>> {
 public:
  explicit SlowActor(Gate* gate) : gate_(*gate) {}
  Task<> On(Work /*work*/) { return gate_.Pass(); }
  Task<HttpResponse> On(HttpRequest request) {
    co_await gate_.Pass();
    co_return HttpResponse::Text("from " + request.Param("name"));
  }

 private:
  Gate& gate_;
};

// Reads a body from the connection's loop, and answers with one that its own
// loop reads from the same server.
class RelayActor : public Actor<Protocol<HttpRequest>> {
 public:
  Task<absl::StatusOr<HttpResponse>> On(HttpRequest request) {
    std::string url;
    while (auto piece = co_await OrReturn(co_await request.stream.Next())) {
      url += *piece;
    }
    co_return co_await client_.Open({.url = url});
  }

 private:
  HttpClient client_;
};

class EchoActor : public WebSocketActor<Protocol<std::string>> {
 public:
  explicit EchoActor(Gate* gate) : gate_(*gate) {}

  absl::Status OnStart() { return socket().Send("welcome"); }
  Task<> OnMessage(WebSocketMessage message) {
    co_await gate_.Pass();
    if (message.data == "throw") throw std::runtime_error("as asked");
    self().Send(std::move(message.data));
  }
  absl::Status On(const std::string& text) { return socket().Send(text); }
  void OnClosed(const absl::Status& status) {
    if (absl::IsOutOfRange(status)) gate_.arrived = -socket().close_code();
  }

 private:
  Gate& gate_;
};

class HttpActorsTest : public ::testing::Test {
 protected:
  HttpActorsTest() {
    routes_.Get("/hello",
                [](const HttpRequest&) { return HttpResponse::Text("hello"); });
    routes_.Get("/slow/{name}", slow_);
    routes_.Get("/socket", [this](const HttpRequest& request) {
      return AcceptWebSocket<EchoActor>(request, {}, &gate_);
    });
  }

  void Serve() {
    server_ = ServeHttp(runtime_, "127.0.0.1:0", routes_).value();
  }
  TestSocket Send(const std::string& bytes) const {
    TestSocket client = TestSocket::Connect(server_.address);
    client.Write(bytes);
    return client;
  }
  std::string Fetch(const std::string& request) const {
    TestSocket client = Send(request);
    return ReadMessage(client);
  }
  // Runs a client that has been welcomed.
  absl::Status Converse(std::function<Task<absl::Status>(WebSocket&)> talk) {
    return Submit(
               runtime_.loop(0),
               [&]() -> Task<absl::Status> {
                 WebSocket socket = co_await OrReturn(co_await ConnectWebSocket(
                     "ws://" + server_.address.ToString() + "/socket"));
                 EXPECT_EQ((co_await socket.Receive()).value().data, "welcome");
                 co_return co_await talk(socket);
               })
        .get();
  }

  Gate gate_;
  std::atomic<int> served_ = 0;
  Runtime runtime_{{.loops = 2}};
  Ref<SlowActor::ProtocolType> slow_ =
      runtime_.Spawn<SlowActor>({.mailbox_limit = 10}, &gate_);
  HttpRoutes routes_;
  Listening server_;
};

TEST_F(HttpActorsTest, ARouteToAnActorAsksItAndSaysWhenItIsGone) {
  Serve();
  TestSocket client = Send(Get("/slow/one") + Get("/hello"));
  EXPECT_THAT(Fetch(Get("/hello")), EndsWith("hello"));
  gate_.open = true;
  EXPECT_THAT(ReadMessage(client), EndsWith("from one"));
  EXPECT_THAT(ReadMessage(client), EndsWith("hello"));
  slow_.Stop();
  EXPECT_THAT(Fetch(Get("/slow/two")), HasSubstr("503"));
}

TEST_F(HttpActorsTest, ACongestedActorHoldsBackOnlyTheClientsThatFeedIt) {
  routes_.Get("/work", [this](const HttpRequest&) {
    ++served_;
    slow_.Send(Work{});
    return HttpResponse{.status = 204};
  });
  Serve();
  std::string requests;
  for (int i = 0; i < 100; ++i) requests += Get("/work");
  TestSocket client = Send(requests);
  WaitUntil([this] { return slow_.backlog() > 10; });
  // Each of these takes a turn of a loop, in which the first could be served.
  for (int i = 0; i < 30; ++i) {
    client.Write(requests);
    EXPECT_THAT(Fetch(Get("/hello")), EndsWith("hello"));
  }
  EXPECT_LT(served_, 1000);
  gate_.open = true;
  WaitUntil([this] { return gate_.arrived == 3100; });
}

TEST_F(HttpActorsTest, StreamedBodiesCrossLoops) {
  routes_.Post("/relay", runtime_.Spawn<RelayActor>({.loop = 1}),
               {.stream_body = true});
  Serve();
  const std::string url = "http://" + server_.address.ToString() + "/hello";
  // Connections take the loops in turn.
  for (int i = 0; i < 4; ++i) {
    EXPECT_THAT(Fetch(absl::StrCat("POST /relay HTTP/1.0\r\nContent-Length: ",
                                   url.size(), "\r\n\r\n", url)),
                EndsWith("\r\n\r\nhello"));
  }
}

TEST_F(HttpActorsTest, AShutdownFinishesTheRequestThatIsUnderWay) {
  Serve();
  TestSocket idle = Send(Get("/hello"));
  ReadMessage(idle);
  TestSocket busy = Send(Get("/slow/one"));
  WaitUntil([this] { return gate_.arrived == 1; });
  runtime_.Shutdown();
  EXPECT_EQ(idle.ReadToEnd(), "");
  gate_.open = true;
  EXPECT_THAT(busy.ReadToEnd(), EndsWith("from one"));
  EXPECT_EQ(runtime_.Wait(), absl::OkStatus());
}

TEST_F(HttpActorsTest, ASupervisedServerKeepsTheRoutesThatItWasGiven) {
  const auto server = runtime_.Supervise<HttpServer>("127.0.0.1:0", routes_);
  routes_.Get("/slow/later", [](const HttpRequest&) { return HttpResponse(); });
  server_.address = server.BlockingAsk(GetAddress{}, kPatience).value();
  gate_.open = true;
  EXPECT_THAT(Fetch(Get("/slow/later")), EndsWith("from later"));

  routes_.Get("/hello", slow_);
  EXPECT_THAT(ServeHttp(runtime_, "127.0.0.1:0", routes_),
              FailsWith(absl::StatusCode::kInvalidArgument, "GET /hello"));
}

TEST_F(HttpActorsTest, AWebSocketActorTakesMessagesInTurnAndEndsWithItsSocket) {
  Serve();
  const absl::Status end =
      Converse([&](WebSocket& socket) -> Task<absl::Status> {
        for (int i = 0; i < 100; ++i)
          co_await OrReturn(socket.Send(absl::StrCat(i)));
        while (gate_.arrived == 0) co_await Sleep(1ms);
        EXPECT_EQ(gate_.arrived, 1);
        gate_.open = true;
        for (int i = 0; i < 100; ++i) {
          EXPECT_EQ((co_await socket.Receive()).value().data, absl::StrCat(i));
        }
        socket.Close(4000);
        co_return (co_await socket.Receive()).status();
      });
  EXPECT_THAT(end, FailsWith(absl::StatusCode::kOutOfRange, "4000"));
  WaitUntil([this] { return gate_.arrived == -4000; });
  WaitUntil([this] {
    return server_.listener.BlockingAsk(CountConnections{}, kPatience)
               .value() == 0;
  });
}

TEST_F(HttpActorsTest, AFailedWebSocketActorCostsOnlyItsSocket) {
  Serve();
  gate_.open = true;
  const absl::Status end =
      Converse([](WebSocket& socket) -> Task<absl::Status> {
        co_await OrReturn(socket.Send("throw"));
        co_return (co_await socket.Receive()).status();
      });
  EXPECT_THAT(end, FailsWith(absl::StatusCode::kOutOfRange, "1001"));
  EXPECT_THAT(Fetch(Get("/hello")), EndsWith("hello"));
}

}  // namespace
}  // namespace pinwheel::test
