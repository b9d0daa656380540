// WebSocket as a peer sees it on the wire, and Pinwheel's two sides together.

#include "pinwheel/net/http/websocket.h"

#include <stdexcept>
#include <string>

#include "pinwheel/loop/timeout.h"
#include "pinwheel/tests/net/http/fixture.h"
#include "pinwheel/tests/net/tls/authority.h"

namespace pinwheel::test {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using ::absl::StatusCode;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// A short frame from a client, with a mask of zeros.
std::string Masked(int first_byte, const std::string& payload = "") {
  return std::string{static_cast<char>(first_byte),
                     static_cast<char>(0x80 | payload.size()),
                     0,
                     0,
                     0,
                     0} +
         payload;
}

std::string Handshake(const std::string& fields = "") {
  return "GET /socket HTTP/1.1\r\nHost: test:80\r\n" + fields +
         "Upgrade: WebSocket\r\nConnection: keep-alive, Upgrade\r\n"
         "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"
         "Sec-WebSocket-Version: 13\r\n\r\n";
}

class WebSocketTest : public HttpFixture {
 protected:
  WebSocketTest() {
    routes_.Get("/socket", [this](const HttpRequest& request) {
      return AcceptWebSocket(
          request, [this](WebSocket& socket) { return Echo(socket); },
          socket_options_);
    });
  }

  Task<> Echo(WebSocket& socket) {
    while (true) {
      const auto message = co_await socket.Receive();
      end_ = message.status();
      if (!message.ok() || message->data == "quit") break;
      if (message->data == "throw") throw std::runtime_error("as asked");
      socket.Send(SharedWebSocketMessage(*message)).IgnoreError();
    }
  }

  TestSocket Open(const std::string& frames = "") {
    TestSocket client = Send(Handshake() + frames);
    EXPECT_THAT(ReadHead(client), StartsWith("HTTP/1.1 101 "));
    return client;
  }
  std::string AnswerTo(const std::string& fields) {
    TestSocket client = Send(Handshake(fields));
    return ReadHead(client);
  }
  const absl::Status& WaitForEnd() {
    WaitUntil([this] { return connections_.empty(); });
    return end_;
  }

  WebSocketOptions socket_options_;
  absl::Status end_;
};

TEST_F(WebSocketTest, AnswersTheHandshakeOfTheStandardsExample) {
  socket_options_.protocols = {"v2", "v1"};
  EXPECT_THAT(AnswerTo(""),
              HasSubstr("Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n"));
  EXPECT_THAT(AnswerTo("Sec-WebSocket-Protocol: v1, v2\r\n"),
              HasSubstr("Protocol: v2\r\n"));
  EXPECT_THAT(AnswerTo("Sec-WebSocket-Version: 8\r\n"), HasSubstr(" 426 "));
  EXPECT_THAT(AnswerTo("Sec-WebSocket-Key: c2hvcnQ=\r\n"), HasSubstr(" 400 "));
}

TEST_F(WebSocketTest, AcceptsOnlyItsOwnOriginAndThoseItIsGiven) {
  socket_options_.allowed_origins = {"https://Friend.test/"};
  for (const char* origin : {"http://TEST:80", "https://friend.test"}) {
    EXPECT_THAT(AnswerTo("Origin: "s + origin + "\r\n"), HasSubstr(" 101 "));
  }
  for (const char* origin : {"http://test:81", "http://friend.test", "null",
                             "https://friend.test.other.test"}) {
    EXPECT_THAT(AnswerTo("Origin: "s + origin + "\r\n"), HasSubstr(" 403 "));
  }
}

TEST_F(WebSocketTest, JoinsFragmentsAroundAPingAndAnswersTheClose) {
  TestSocket client =
      Open(Masked(0x01, "a\xc3") + Masked(0x89, "ping") + Masked(0x8a) +
           Masked(0x00) + Masked(0x80, "\xa9") + Masked(0x82, "\xff") +
           Masked(0x88,
                  "\x0f\xa0"
                  "bye") +
           Masked(0x81, "too late"));
  EXPECT_EQ(client.ReadToEnd(),
            "\x8a\x04ping\x81\x03"
            "a\xc3\xa9\x82\x01\xff\x88\x02\x0f\xa0");
  EXPECT_THAT(WaitForEnd(), FailsWith(StatusCode::kOutOfRange, "4000"));
}

TEST_F(WebSocketTest, ClosesWithTheCodeForWhatWentWrong) {
  socket_options_.max_message_bytes = 10;
  const std::pair<std::string, int> cases[] = {
      {"\x81\x01x", 1002},
      {Masked(0xc1), 1002},
      {Masked(0x83), 1002},
      {Masked(0x80), 1002},
      {Masked(0x01) + Masked(0x81), 1002},
      {Masked(0x09), 1002},
      {"\x89\xfe", 1002},
      {"\x81\xfe\0\1\0\0\0\0x"s, 1002},
      {Masked(0x88, "\x03"), 1002},
      {Masked(0x88, "\x03\xed"), 1002},
      {Masked(0x88, "\x03\xe8\xff"), 1007},
      {Masked(0x81, "\xed\xa0\x80"), 1007},
      {Masked(0x81, "\xc3"), 1007},
      {Masked(0x02, "123456") + Masked(0x80, "12345"), 1009},
      {"\x82\xff" + std::string(12, '\xff'), 1009},
      {Masked(0x81, "quit"), 1000},
      {Masked(0x81, "throw"), 1011},
  };
  for (const auto& [frames, code] : cases) {
    const std::string reply = Open(frames).ReadToEnd();
    ASSERT_THAT(reply, StartsWith("\x88")) << testing::PrintToString(frames);
    EXPECT_EQ((uint8_t(reply[2]) << 8) | uint8_t(reply[3]), code) << reply;
  }
  EXPECT_THAT(log_, HasSubstr("as asked"));
}

TEST_F(WebSocketTest, APeerThatVanishesOrIgnoresPingsIsDropped) {
  Open().Close();
  EXPECT_THAT(WaitForEnd(), FailsWith(StatusCode::kUnavailable, "handshake"));

  TestSocket client = Open();
  Pass(30s);
  EXPECT_EQ(client.Read(2), "\x89\0"s);
  client.Write(Masked(0x8a));
  Pass(30s);
  Pass(30s);
  EXPECT_EQ(client.Read(2), "\x89\0"s);
  Pass(30s);
  EXPECT_THAT(WaitForEnd(), FailsWith(StatusCode::kDeadlineExceeded, "ping"));
}

TEST_F(WebSocketTest, ADrainSaysGoingAway) {
  TestSocket client = Open();
  connections_.front().connection.Drain();
  EXPECT_EQ(client.ReadToEnd(), "\x88\x02\x03\xe9");
}

TEST_F(WebSocketTest, TheClientTalksToTheServerOverTls) {
  const TestAuthority authority;
  options_.listen.stream.transport =
      TlsContext::Server({.identities = {authority.Issue("server")}}).value();
  socket_options_.protocols = {"v1"};
  WebSocket socket =
      Await(ConnectWebSocket(
                Url("/socket", "wss"),
                {.socket = {.protocols = {"v2", "v1"}},
                 .http = {.tls = *TlsContext::Client({authority.file()})}}))
          .value();
  EXPECT_EQ(socket.protocol(), "v1");
  const auto cancelled = Begin(WithTimeout(socket.Receive(), 1s));
  EXPECT_THAT(Await(socket.Receive()),
              FailsWith(StatusCode::kFailedPrecondition, "another"));
  Pass(1s);
  EXPECT_THAT(Finish(cancelled), FailsWith(StatusCode::kDeadlineExceeded, ""));

  const size_t sizes[] = {0, 125, 126, 65535, 65536, 1'000'003};
  for (const size_t size : sizes) {
    ASSERT_TRUE(
        socket.Send(SharedWebSocketMessage({Pattern(size), true})).ok());
  }
  for (const size_t size : sizes) {
    EXPECT_TRUE(Await(socket.Receive())->data == Pattern(size)) << size;
  }
  EXPECT_THAT(socket.Send("\xff"), FailsWith(StatusCode::kInvalidArgument, ""));
  socket.Close(3001, std::string(122, 'a') + "\xc3\xa9");
  EXPECT_THAT(socket.Send("a"), FailsWith(StatusCode::kFailedPrecondition, ""));
  EXPECT_THAT(Await(socket.Receive()), FailsWith(StatusCode::kOutOfRange, ""));
  EXPECT_EQ(socket.close_code(), 3001);
}

TEST_F(WebSocketTest, TheClientRefusesAWrongAnswer) {
  EXPECT_THAT(Await(ConnectWebSocket(Url("/hello", "ws"))),
              FailsWith(StatusCode::kFailedPrecondition, "status 200"));
  routes_.Get("/wrong", [](const HttpRequest& request) {
    HttpResponse response =
        AcceptWebSocket(request, [](WebSocket&) -> Task<> { co_return; });
    response.headers.Set("Sec-WebSocket-" + *request.Query("field"), "other");
    return response;
  });
  for (const char* field : {"Accept", "Protocol", "Extensions"}) {
    EXPECT_THAT(Await(ConnectWebSocket(Url("/wrong?field="s + field, "ws"))),
                FailsWith(StatusCode::kDataLoss, "the server"));
  }
}

TEST_F(WebSocketTest, ACloseThatIsNeverAnsweredEndsAtItsTimeout) {
  routes_.Get("/deaf", [](const HttpRequest& request) {
    HttpResponse response = AcceptWebSocket(request, nullptr);
    *response.upgrade = [](std::unique_ptr<Stream> stream) -> Task<> {
      (co_await stream->Closed()).IgnoreError();
    };
    return response;
  });
  WebSocket socket = Await(ConnectWebSocket(Url("/deaf", "ws"))).value();
  socket.Close();
  Pass(5s);
  EXPECT_THAT(Await(socket.Receive()),
              FailsWith(StatusCode::kDeadlineExceeded, "close"));
}

}  // namespace
}  // namespace pinwheel::test
