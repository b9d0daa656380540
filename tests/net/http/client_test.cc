// The client against Pinwheel's server, and against one that the test plays.

#include "pinwheel/net/http/client.h"

#include <string>

#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/timeout.h"
#include "pinwheel/tests/net/http/fixture.h"
#include "pinwheel/tests/net/tls/authority.h"

namespace pinwheel::test {
namespace {

using namespace std::chrono_literals;
using ::absl::StatusCode;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr char kOk[] = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";
constexpr char kChunkedHead[] =
    "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

class HttpClientTest : public HttpFixture {
 protected:
  // Takes the next connection and its request, and answers.
  TestSocket Reply(std::string_view response) {
    TestSocket server = listener_.Accept();
    request_ = ReadMessage(server);
    server.Write(response);
    return server;
  }
  absl::StatusOr<HttpResponse> GetFromServerThatSays(std::string_view text) {
    const auto call = Begin(client_.Get(url_));
    Reply(text);
    return Finish(call);
  }

  HttpClient client_{{.max_body_bytes = 4 << 20}};
  TestSocket listener_ = TestSocket::Listen();
  std::string url_ = "http://" + listener_.address().ToString();
  std::string request_;
};

TEST_F(HttpClientTest, KeepsAConnectionUntilItHasBeenIdleTooLong) {
  const std::string body = Pattern(3 << 20);
  EXPECT_TRUE(Await(client_.Post(Url("/echo"), "a/b", body))->body == body);
  EXPECT_EQ(Await(client_.Get(Url("/none")))->status, 404);
  const auto head =
      Await(client_.Fetch({.method = "HEAD", .url = Url("/hello")}));
  EXPECT_EQ(head->headers.Get("content-length"), "5");
  EXPECT_EQ(Await(client_.Get(Url("/hello")))->body, "hello");
  EXPECT_EQ(accepted_, 1);
  Pass(30s);
  WaitUntil([this] { return connections_.empty(); });
}

TEST_F(HttpClientTest, WritesTheRequestThatTheUrlMeans) {
  const auto call = Begin(client_.Fetch(
      {.method = "POST",
       .url = " HTTP" + url_.substr(4) + "?q=a b\xc3\xa9#fragment\n",
       .headers = {{"Content-Length", "7"}, {"user-agent", "mine"}}}));
  Reply(std::string("HTTP/1.1 103 Early Hints\r\n\r\n") + kOk);
  EXPECT_EQ(Finish(call)->body, "ok");
  EXPECT_EQ(request_,
            "POST /?q=a%20b%C3%A9 HTTP/1.1\r\nHost: " + url_.substr(7) +
                "\r\nuser-agent: mine\r\nContent-Length: 0\r\n\r\n");
}

TEST_F(HttpClientTest, SendsNothingThatCouldBreakOutOfItsPlace) {
  const auto refuses = [this](HttpRequest request, const char* cause) {
    EXPECT_THAT(Await(client_.Fetch(std::move(request))),
                FailsWith(StatusCode::kInvalidArgument, cause));
  };
  refuses({.method = "GET / HTTP/1.1\r\n", .url = url_}, "method");
  refuses({.url = url_ + "/a\r\nb: c"}, "line break");
  refuses({.url = url_, .headers = {{"A", "b\nc"}}}, "line break");
  refuses({.url = url_, .headers = {{"A:", "b"}}}, "name of a header");
  refuses({.url = "localhost/a"}, "http://");
  refuses({.url = "http:///a"}, "no host");
  refuses({.url = "http://localhost:99999"}, "port");
  refuses({.url = "http:// localhost"}, "space");
  refuses({.url = "http://localhost:80 /a"}, "space");
  refuses({.url = "http://me:secret@localhost"}, "Authorization");
}

TEST_F(HttpClientTest, ReadsABodyToTheEndAndReportsOneThatIsCutShort) {
  EXPECT_EQ(GetFromServerThatSays("HTTP/1.0 200 OK\r\n\r\nall")->body, "all");
  EXPECT_THAT(GetFromServerThatSays(std::string_view(kOk, sizeof(kOk) - 2)),
              FailsWith(StatusCode::kDataLoss, "ends early"));
  EXPECT_THAT(GetFromServerThatSays(std::string(kChunkedHead) + "1\r\na\r\n"),
              FailsWith(StatusCode::kDataLoss, "ends early"));
  EXPECT_THAT(GetFromServerThatSays("SSH-2.0\r\n\r\n"),
              FailsWith(StatusCode::kDataLoss, url_));
  EXPECT_THAT(GetFromServerThatSays(""),
              FailsWith(StatusCode::kUnavailable, "without a response"));
  client_ = HttpClient({.max_body_bytes = 1});
  EXPECT_THAT(GetFromServerThatSays(kOk),
              FailsWith(StatusCode::kResourceExhausted, "max_body_bytes"));
  listener_.Close();
  EXPECT_THAT(Await(client_.Get(url_)),
              FailsWith(StatusCode::kUnavailable, "refused"));
}

TEST_F(HttpClientTest, RepeatsOnlyAnIdempotentRequestOnADeadConnection) {
  auto call = Begin(client_.Get(url_));
  TestSocket server = Reply(kOk);
  ASSERT_TRUE(Finish(call).ok());

  call = Begin(client_.Get(url_ + "/again"));
  ReadMessage(server);
  server.Close();
  server = Reply(kOk);
  EXPECT_THAT(request_, StartsWith("GET /again"));
  ASSERT_TRUE(Finish(call).ok());

  call = Begin(client_.Post(url_, "a/b", "once"));
  ReadMessage(server);
  server.Close();
  EXPECT_THAT(Finish(call), FailsWith(StatusCode::kUnavailable, "closed"));
}

TEST_F(HttpClientTest, ASurplusResponseAnswersNoLaterRequest) {
  auto call = Begin([](HttpClient& client, std::string url) -> Task<int> {
    (co_await client.Get(url)).IgnoreError();
    co_return (co_await client.Get(url))->status;
  }(client_, url_));
  const TestSocket first = Reply(std::string(kOk) + "HTTP/1.1 204 \r\n\r\n");
  Reply(kOk);
  EXPECT_EQ(Finish(call), 200);
}

TEST_F(HttpClientTest, ATimeoutOrACancellationClosesTheConnection) {
  auto call = Begin(client_.Fetch({.url = url_}, 2s));
  TestSocket server = Reply(kChunkedHead);
  Pass(2s);
  EXPECT_THAT(Finish(call), FailsWith(StatusCode::kDeadlineExceeded, url_));
  EXPECT_EQ(server.ReadToEnd(), "");

  call = Begin(WithTimeout(client_.Get(url_), 1s));
  server = Reply("");
  Pass(1s);
  EXPECT_EQ(server.ReadToEnd(), "");
}

TEST_F(HttpClientTest, AnOpenResponseGivesPiecesAsTheyComeForAsLongAsItLasts) {
  const auto call = Begin(client_.Open({.url = url_}));
  TestSocket server = Reply(kChunkedHead);
  HttpResponse response = Finish(call).value();
  client_ = HttpClient();

  const auto cancelled = Begin(WithTimeout(response.stream.Next(), 1h));
  server.Write("5\r");
  Pass(1h);
  EXPECT_THAT(Finish(cancelled), FailsWith(StatusCode::kDeadlineExceeded, ""));
  server.Write("\nevent\r\n");
  EXPECT_EQ(Await(response.stream.Next()).value(), "event");
  response.stream = {};
  EXPECT_EQ(server.ReadToEnd(), "");
}

TEST_F(HttpClientTest, StreamsARequestAndHearsAnEarlyRefusal) {
  options_.max_body_bytes = 100;
  EXPECT_EQ(Await(client_.Fetch({.method = "PUT",
                                 .url = Url("/echo"),
                                 .body = "a",
                                 .stream = Pieces({"b", "c"})}))
                ->body,
            "abc");
  const auto call =
      Begin(client_.Fetch({.method = "PUT",
                           .url = url_,
                           .stream = BodyStream([]() -> Task<BodyPiece> {
                             co_return std::string(1 << 16, 'x');
                           })}));
  Reply("HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n");
  EXPECT_EQ(Finish(call)->status, 413);
}

TEST_F(HttpClientTest, ReadsAnEchoWhileItStreamsTheRequest) {
  routes_.Post("/mirror",
               [](HttpRequest request) {
                 return HttpResponse{.stream = request.stream};
               },
               {.stream_body = true});
  // No piece is made until the one before it has come back.
  int sent = 0;
  int echoed = 0;
  const BodyStream pieces([&]() -> Task<BodyPiece> {
    while (echoed < sent) co_await Yield();
    if (sent == 3) co_return std::nullopt;
    co_return std::to_string(sent++);
  });
  const HttpResponse response =
      Await(client_.Open(
                {.method = "POST", .url = Url("/mirror"), .stream = pieces}))
          .value();
  for (; echoed < 3; ++echoed) {
    EXPECT_EQ(Await(response.stream.Next()).value(), std::to_string(echoed));
  }
  EXPECT_EQ(Await(response.stream.Next()).value(), std::nullopt);
  EXPECT_EQ(Await(client_.Get(Url("/hello")))->body, "hello");
  EXPECT_EQ(accepted_, 1);
}

TEST_F(HttpClientTest, AnEarlyRefusalEndsAnUploadAndAnEarlySuccessDoesNot) {
  const auto upload = [this](BodyPiece last) {
    const BodyStream slow([last]() -> Task<BodyPiece> {
      co_await Sleep(1h);
      co_return last;
    });
    return Begin(client_.Fetch({.method = "PUT", .url = url_, .stream = slow}));
  };
  auto call = upload(std::nullopt);
  TestSocket server = Reply("HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n");
  EXPECT_EQ(Finish(call)->status, 403);
  EXPECT_EQ(server.ReadToEnd(), "");

  call = upload(std::nullopt);
  server = Reply(kOk);
  Pass(1h);
  EXPECT_EQ(Finish(call)->body, "ok");
  EXPECT_EQ(server.Read(5), "0\r\n\r\n");

  call = upload(absl::OutOfRangeError("the source broke"));
  ReadHead(server);
  server.Write(kOk);
  Pass(1h);
  EXPECT_THAT(Finish(call), FailsWith(StatusCode::kOutOfRange, "source broke"));
}

TEST_F(HttpClientTest, AnEarlySuccessLosesNoneOfALongBody) {
  const std::string body = Pattern(16 << 20);
  const auto call = Begin(client_.Post(url_, "a/b", body));
  TestSocket server = listener_.Accept();
  ReadHead(server);
  server.Write(kOk);
  EXPECT_EQ(Finish(call)->body, "ok");
  EXPECT_EQ(server.Read(body.size()).size(), body.size());
}

TEST_F(HttpClientTest, SpeaksMutualTlsAndTrustsOnlyTheSystemByDefault) {
  const TestAuthority authority;
  options_.listen.stream.transport =
      TlsContext::Server({.identities = {authority.Issue("server")},
                          .client_ca_file = authority.file()})
          .value();
  routes_.Get("/who", [](const HttpRequest& request) {
    return HttpResponse::Text(request.peer->tls->peer_common_name + " at " +
                              request.peer->address.host());
  });
  const std::string url = Url("/who", "https");
  EXPECT_THAT(Await(client_.Get(url)),
              FailsWith(StatusCode::kUnauthenticated, "verify failed"));
  client_ =
      HttpClient({.tls = TlsContext::Client({.ca_file = authority.file(),
                                             .identity = authority.Issue("me")})
                             .value()});
  EXPECT_EQ(Await(client_.Get(url))->body, "me at 127.0.0.1");
  EXPECT_EQ(Await(client_.Get(url))->status, 200);
  EXPECT_EQ(accepted_, 2);
}

TEST_F(HttpClientTest, ATraceThatEntersAHandlerLeavesWithItsRequests) {
  routes_.Get("/relay", [this](HttpRequest) { return client_.Get(url_); });
  const auto relay = [this](const std::string& trace) {
    const auto call = Begin(client_.Fetch(
        {.url = Url("/relay"), .headers = {{"TraceParent", trace}}}));
    Reply("HTTP/1.0 200 OK\r\n\r\n");
    EXPECT_EQ(Finish(call)->status, 200);
    return request_;
  };
  const std::string trace =
      "00-0af7651916cd43dd8448eb211c80319c-00f067aa0ba902b7-01";
  EXPECT_THAT(relay(trace), HasSubstr("traceparent: " + trace.substr(0, 36)));
  for (const std::string& bad :
       {trace + "-00", "ff" + trace.substr(2), trace.substr(1),
        "00-" + std::string(32, '0') + trace.substr(35)}) {
    EXPECT_THAT(relay(bad), testing::Not(HasSubstr("traceparent")));
  }
}

}  // namespace
}  // namespace pinwheel::test
