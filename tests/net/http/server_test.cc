// The server as a client sees it on the wire.

#include <stdexcept>
#include <string>

#include "absl/strings/str_cat.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/tests/net/http/fixture.h"

namespace pinwheel::test {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;
using ::testing::StartsWith;

constexpr char kChunked[] = "Transfer-Encoding: chunked\r\n";

std::string Head(const std::string& line, const std::string& fields = "") {
  return line + " HTTP/1.1\r\nHost: test\r\n" + fields + "\r\n";
}

auto IsResponse(int status, const std::string& body = "") {
  return AllOf(StartsWith(absl::StrCat("HTTP/1.1 ", status, " ")),
               HasSubstr(body));
}

Task<absl::StatusOr<HttpResponse>> CountBytes(HttpRequest request) {
  size_t size = 0;
  while (auto piece = co_await OrReturn(co_await request.stream.Next())) {
    size += piece->size();
  }
  co_return HttpResponse::Text(absl::StrCat(size, " bytes"));
}

class HttpServerTest : public HttpFixture {
 protected:
  HttpServerTest() {
    routes_.Get("/slow", [this](HttpRequest) -> Task<HttpResponse> {
      slow_has_begun_ = true;
      co_await Sleep(1s);
      co_return HttpResponse::Text("slow");
    });
    routes_.Post("/count", CountBytes,
                 {.max_body_bytes = 1 << 20, .stream_body = true});
  }

  std::string Fetch(const std::string& request) {
    TestSocket client = Send(request);
    return ReadMessage(client);
  }
  void Answer(const std::string& path, const HttpResponse& response) {
    routes_.Get(path, [response](const HttpRequest&) { return response; });
  }

  bool slow_has_begun_ = false;
};

TEST_F(HttpServerTest, AnswersWithADateAndALength) {
  EXPECT_THAT(Fetch(Head("GET /hello")),
              MatchesRegex("HTTP/1.1 200 OK\r\n"
                           "Date: ..., [0-9]{2} ... [0-9]{4} [0-9:]{8} GMT\r\n"
                           "Content-Type: text/plain; charset=utf-8\r\n"
                           "Content-Length: 5\r\n\r\nhello"));
}

TEST_F(HttpServerTest, RoutesByTheMostLiteralPatternAndDecodes) {
  for (const char* pattern : {"/a/b", "/a/{x}", "/a/{x}/c", "/{x...}"}) {
    routes_.Get(pattern, [pattern](const HttpRequest& request) {
      return HttpResponse::Text(absl::StrCat(pattern, "=", request.Param("x"),
                                             request.Query("q").value_or("")));
    });
  }
  EXPECT_THAT(Fetch(Head("GET /a/%62")), EndsWith("/a/b="));
  EXPECT_THAT(Fetch(Head("GET /a/x%2Fy%")), EndsWith("/a/{x}=x/y%"));
  EXPECT_THAT(Fetch(Head("GET /a/b/c?p&q=+%26")), EndsWith("/a/{x}/c=b &"));
  EXPECT_THAT(Fetch(Head("GET /a/b/d")), EndsWith("/{x...}=a/b/d"));
  EXPECT_THAT(Fetch(Head("GET /")), EndsWith("/{x...}="));
  EXPECT_THAT(Fetch(Head("GET HTTP://other/a/b")), EndsWith("/a/b="));
}

TEST_F(HttpServerTest, AnUnknownPathOrMethodKeepsTheConnection) {
  TestSocket client = Send(Head("POST /none", "Content-Length: 2\r\n") + "ab" +
                           Head("PUT /hello") + "\r\n" + Head("GET /hello"));
  EXPECT_THAT(ReadMessage(client), IsResponse(404));
  EXPECT_THAT(ReadMessage(client), IsResponse(405, "Allow: GET, HEAD\r\n"));
  EXPECT_THAT(ReadMessage(client), IsResponse(200, "hello"));
}

TEST_F(HttpServerTest, BadRoutesAreReported) {
  for (const char* pattern : {"a", "/{a...}/b", "/a{b}", "/a?b", "/{again}"}) {
    HttpRoutes routes;
    routes.Get("/{first}", CountBytes);
    routes.Get(pattern, CountBytes);
    EXPECT_THAT(routes.status(),
                FailsWith(absl::StatusCode::kInvalidArgument, pattern));
  }
}

TEST_F(HttpServerTest, PipelinedResponsesKeepTheirOrderAfterAHalfClose) {
  std::string requests = Head("GET /slow");
  for (int i = 1000; i < 1500; ++i) {
    absl::StrAppend(&requests, Head("PUT /echo", "content-LENGTH: 4\r\n"), i);
  }
  TestSocket client = Send(requests);
  client.ShutdownWrite();
  WaitUntil([this] { return slow_has_begun_; });
  Pass(1s);
  EXPECT_THAT(ReadMessage(client), EndsWith("slow"));
  const std::string rest = client.ReadToEnd();
  size_t at = 0;
  for (int i = 1000; i < 1500; ++i) {
    at = rest.find(absl::StrCat("\r\n\r\n", i), at);
    ASSERT_NE(at, std::string::npos) << i;
  }
}

TEST_F(HttpServerTest, AClientThatReadsNothingIsNotServedAhead) {
  int served = 0;
  routes_.Get("/large", [&](const HttpRequest&) {
    ++served;
    return HttpResponse::Text(std::string(1 << 20, 'x'));
  });
  std::string requests;
  for (int i = 0; i < 200; ++i) requests += Head("GET /large");
  const TestSocket client = Send(requests);
  EXPECT_THAT(Fetch(Head("GET /hello")), IsResponse(200));
  loop_.Turn(100);
  EXPECT_LT(served, 30);
  WaitUntil([this] {
    Pass(options_.write_timeout);
    return connections_.empty();
  });
}

TEST_F(HttpServerTest, HeadAndStatusesWithoutABodySendNone) {
  Answer("/empty", HttpResponse::Text("ignored", 204));
  Answer("/pieces", {.stream = Pieces({"a"})});
  TestSocket client = Send(Head("HEAD /hello") + Head("GET /empty") +
                           Head("HEAD /pieces") + Head("GET /hello"));
  EXPECT_THAT(ReadHead(client), IsResponse(200, "Content-Length: 5\r\n"));
  EXPECT_THAT(ReadHead(client),
              AllOf(IsResponse(204), Not(HasSubstr("Length"))));
  EXPECT_THAT(ReadHead(client), IsResponse(200, kChunked));
  EXPECT_THAT(ReadMessage(client), IsResponse(200, "hello"));
}

TEST_F(HttpServerTest, ClosesWhenEitherSideOrTheVersionSaysSo) {
  Answer("/last", {.headers = {{"connection", "Close"}}});
  Answer("/pieces", {.stream = Pieces({"a", "b"})});
  for (const std::string& request :
       {Head("GET /hello", "Connection: close\r\n"), Head("GET /last"),
        std::string("GET /hello HTTP/1.0\r\n\r\n")}) {
    EXPECT_THAT(Send(request).ReadToEnd(), HasSubstr("Connection: close"));
  }
  const std::string kept = " HTTP/1.0\r\nConnection: keep-alive\r\n\r\n";
  TestSocket client = Send("GET /hello" + kept + "GET /pieces" + kept);
  EXPECT_THAT(ReadMessage(client), HasSubstr("Connection: keep-alive"));
  EXPECT_THAT(client.ReadToEnd(), EndsWith("Connection: close\r\n\r\nab"));
}

TEST_F(HttpServerTest, ContinuesOnlyARequestThatItWants) {
  const std::string expect = "Expect: 100-Continue\r\nContent-Length: ";
  TestSocket client = Send(Head("PUT /echo", expect + "2\r\n"));
  EXPECT_EQ(ReadHead(client), "HTTP/1.1 100 Continue\r\n\r\n");
  client.Write("ok");
  EXPECT_THAT(ReadMessage(client), EndsWith("\r\n\r\nok"));
  EXPECT_THAT(Send(Head("PUT /none", expect + "2\r\n")).ReadToEnd(),
              IsResponse(404));
  EXPECT_THAT(Send(Head("PUT /echo", expect + "999999999\r\n")).ReadToEnd(),
              IsResponse(413));
}

TEST_F(HttpServerTest, RefusesBadRequestsAndReadsNothingAfterThem) {
  options_.max_head_bytes = 1000;
  options_.max_body_bytes = 10;
  const std::string put = "PUT /echo";
  const std::string chunked = Head(put, kChunked);
  const std::string longer(1000, 'a');
  const struct {
    std::string request;
    int status;
    const char* cause;
  } cases[] = {
      {Head(put, "Content-Length: 1\r\nContent-Length: 2\r\n"), 400, "ambig"},
      {Head(put, "Content-Length: 1, 2\r\n"), 400, "ambig"},
      {Head(put, "Content-Length: +1\r\n"), 400, "Length"},
      {Head(put, "Content-Length: 99999999999999999999\r\n"), 400, "Length"},
      {Head(put, "Content-Length : 1\r\n"), 400, "header"},
      {Head(put, absl::StrCat(kChunked, "Content-Length: 1\r\n")), 400, "Len"},
      {Head(put, absl::StrCat("Content-Length: 1\r\n", kChunked)), 400, "amb"},
      {Head(put, "Transfer-Encoding: gzip\r\n"), 400, "ambig"},
      {Head(put, "Transfer-Encoding: chunked, gzip\r\n"), 400, "ambig"},
      {Head(put, "Transfer-Encoding: gzip, chunked\r\n"), 501, "coding"},
      {absl::StrCat(put, " HTTP/1.0\r\n", kChunked, "\r\n"), 400, "ambig"},
      {chunked + "x\r\n", 400, "chunk"},
      {chunked + "1\r\nab\r\n", 400, "chunk"},
      {chunked + "1;a=\"\n\"\r\na\r\n0\r\n\r\n", 400, "chunk"},
      {chunked + "1;" + longer, 400, ""},
      {chunked + "b\r\n01234567890\r\n0\r\n\r\n", 413, "large"},
      {Head(put, "Content-Length: 11\r\n"), 413, "large"},
      {Head("GET /" + longer), 414, "long"},
      {Head(put, "A: " + longer + "\r\n"), 431, "large"},
      {Head(put, "A: b\r\n c\r\n"), 400, "white space"},
      {Head(put, "A: b\rc\r\n"), 400, "CRLF"},
      {Head(put, "Host: again\r\n"), 400, "Host"},
      {Head(put, "Expect: more\r\n"), 417, "100-continue"},
      {Head("GET /a/%2e%2e%2fb"), 400, "dot segment"},
      {Head("GET hello"), 400, "target"},
      {"GET /hello HTTP/1.1\r\n\r\n", 400, "Host"},
      {"GET /hello HTTP/1.1\nHost: test\n\n", 400, "CRLF"},
      {"GET /hello HTTP/2.0\r\n\r\n", 400, "HTTP/1.1"},
      {"\x16\x03\x01", 400, "TLS"},
  };
  for (const auto& [request, status, cause] : cases) {
    const std::string reply = Send(request + Head("GET /hello")).ReadToEnd();
    EXPECT_THAT(reply, IsResponse(status, cause)) << request;
    EXPECT_THAT(reply, Not(HasSubstr("200 OK"))) << request;
  }
  EXPECT_THAT(Send(chunked + "0\r\nA: " + longer).ReadToEnd(), IsResponse(431));
  TestSocket client = Send(Head(put, "Content-Length: 5\r\n") + "ab");
  client.ShutdownWrite();
  EXPECT_THAT(client.ReadToEnd(), IsResponse(400, "ends early"));
}

TEST_F(HttpServerTest, AClientThatWritesBeforeItReadsStillHearsTheRefusal) {
  TestSocket client = Send(Head("PUT /echo", "Content-Length: 99999999\r\n"));
  WaitUntil([this] { return accepted_ == 1; });
  for (int i = 0; i < 20; ++i) {
    Pass(100ms);
    client.Write("more");
  }
  EXPECT_EQ(client.error(), 0);
  EXPECT_THAT(client.ReadToEnd(), IsResponse(413));
  // But one that never stops is not waited for.
  WaitUntil([&] {
    client.WriteSome("more");
    Pass(100ms);
    return connections_.empty();
  });
}

TEST_F(HttpServerTest, ARequestThatTricklesGets408) {
  for (const std::string& start :
       {std::string("GET /"), Head("PUT /echo", "Content-Length: 9\r\n")}) {
    TestSocket client = Send(start);
    for (int i = 0; i < 3; ++i) {
      Pass(10s);
      client.Write("a");
    }
    EXPECT_THAT(client.ReadToEnd(), IsResponse(408));
  }
  TestSocket client = Send(Head("POST /count", "Content-Length: 9\r\n"));
  Pass(30s);
  EXPECT_THAT(client.ReadToEnd(), IsResponse(408));
}

TEST_F(HttpServerTest, ASteadyBodyMayTakeLongAndAnIdleClientIsLetGo) {
  const std::string piece = Pattern(16 << 10);
  TestSocket client = Send(Head("PUT /echo", "Content-Length: 65536\r\n"));
  for (int i = 0; i < 4; ++i) {
    Pass(29s);
    client.Write(piece);
  }
  EXPECT_THAT(ReadMessage(client), EndsWith(piece));
  Pass(options_.idle_timeout);
  EXPECT_EQ(client.ReadToEnd(), "");
}

TEST_F(HttpServerTest, AFailedHandlerCostsOnlyItsResponse) {
  using Result = absl::StatusOr<HttpResponse>;
  routes_.Get("/throws", [](const HttpRequest&) -> HttpResponse {
    throw std::runtime_error("secret one");
  });
  routes_.Get("/throws-later", [](HttpRequest) -> Task<HttpResponse> {
    co_await Yield();
    throw std::runtime_error("secret two");
  });
  routes_.Get("/absent", [](const HttpRequest&) -> Result {
    return absl::NotFoundError("no such order");
  });
  Answer("/status", {.status = 42});
  TestSocket client = Send(Head("GET /throws") + Head("GET /throws-later") +
                           Head("GET /status") + Head("GET /absent"));
  for (int i = 0; i < 3; ++i) {
    EXPECT_THAT(ReadMessage(client),
                AllOf(IsResponse(500), Not(HasSubstr("secret"))));
  }
  EXPECT_THAT(ReadMessage(client), IsResponse(404, "no such order"));
  EXPECT_THAT(log_, MatchesRegex("GET /throws .*secret one.*secret two.*42"));
}

TEST_F(HttpServerTest, TextInAHeaderCannotBreakOutOrChangeTheLength) {
  routes_.Get("/go", [](const HttpRequest& request) {
    return HttpResponse{.headers = {{"Location", *request.Query("to")},
                                    {"Content-Length", "99"},
                                    {"Transfer-Encoding", "chunked"}},
                        .body = "ab"};
  });
  EXPECT_THAT(Fetch(Head("GET /go?to=/a")),
              EndsWith("GMT\r\nLocation: /a\r\nContent-Length: 2\r\n\r\nab"));
  EXPECT_THAT(Fetch(Head("GET /go?to=/a%0d%0aSet-Cookie:x")),
              AllOf(IsResponse(500), Not(HasSubstr("Cookie"))));
  EXPECT_THAT(log_, HasSubstr("Location has a line break"));
}

TEST_F(HttpServerTest, StreamsAResponseInChunksOrToAStatedLength) {
  const HttpHeaders three = {{"Content-Length", "3"}};
  Answer("/chunks", {.body = "a", .stream = Pieces({"", "bc"})});
  Answer("/stated", {.headers = three, .stream = Pieces({"a", "bc"})});
  Answer("/short", {.headers = three, .stream = Pieces({"a"})});
  TestSocket client = Send(Head("GET /chunks") + Head("GET /stated"));
  EXPECT_THAT(ReadHead(client), HasSubstr(kChunked));
  EXPECT_EQ(client.Read(18), "1\r\na\r\n2\r\nbc\r\n0\r\n\r\n");
  EXPECT_THAT(ReadMessage(client), EndsWith("Length: 3\r\n\r\nabc"));
  client.Write(Head("GET /short"));
  client.ReadToEnd();
  EXPECT_EQ(client.error(), ECONNRESET);
  EXPECT_THAT(log_, HasSubstr("not as long"));
}

TEST_F(HttpServerTest, AnEndlessResponseWaitsForItsClientAndEndsWithIt) {
  const auto pieces = std::make_shared<int>(0);
  routes_.Get("/endless", [&pieces](const HttpRequest&) {
    return HttpResponse{.stream = BodyStream([pieces]() -> Task<BodyPiece> {
                          ++*pieces;
                          co_return std::string(1 << 20, 'x');
                        })};
  });
  TestSocket client = Send(Head("GET /endless"));
  loop_.Turn(100);
  EXPECT_THAT(*pieces, AllOf(testing::Gt(0), testing::Lt(30)));
  client.Close();
  WaitUntil([&] { return pieces.use_count() == 1; });
  EXPECT_EQ(log_, "");
}

TEST_F(HttpServerTest, StreamsARequestToItsHandler) {
  routes_.Post("/unread", [](const HttpRequest&) { return HttpResponse(); },
               {.stream_body = true});
  TestSocket client = Send(Head("POST /count", kChunked) + "2\r\nab\r\n");
  loop_.Turn();
  client.Write("1\r\nc\r\n0\r\nTrailer: x\r\n\r\n" + Head("POST /count") +
               Head("POST /count", kChunked) + "100001\r\n");
  EXPECT_THAT(ReadMessage(client), EndsWith("3 bytes"));
  EXPECT_THAT(ReadMessage(client), EndsWith("0 bytes"));
  client.Write(std::string(0x100001, 'x'));
  EXPECT_THAT(client.ReadToEnd(), IsResponse(413));

  const std::string inner = Head("GET /hello");
  const std::string length = absl::StrCat("Content-Length: ", inner.size());
  EXPECT_THAT(Send(Head("POST /unread", length + "\r\n") + inner).ReadToEnd(),
              EndsWith("Connection: close\r\n\r\n"));
}

TEST_F(HttpServerTest, ABodyThatOutlivesItsRequestGivesAnError) {
  BodyStream kept;
  routes_.Post("/keep",
               [&kept](const HttpRequest& request) {
                 kept = request.stream;
                 return HttpResponse();
               },
               {.stream_body = true});
  Fetch(Head("POST /keep", kChunked));
  WaitUntil([this] { return connections_.empty(); });
  EXPECT_THAT(Await(kept.Next()), FailsWith(absl::StatusCode::kCancelled, ""));
}

TEST_F(HttpServerTest, ADrainFinishesTheResponseThatIsUnderWay) {
  TestSocket idle = Send("");
  TestSocket busy = Send(Head("GET /slow") + Head("GET /hello"));
  WaitUntil([this] { return accepted_ == 2 && slow_has_begun_; });
  for (Owner& owner : connections_) owner.connection.Drain();
  EXPECT_EQ(idle.ReadToEnd(), "");
  Pass(1s);
  EXPECT_THAT(busy.ReadToEnd(), EndsWith("Connection: close\r\n\r\nslow"));
}

}  // namespace
}  // namespace pinwheel::test
