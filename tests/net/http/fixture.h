// An HTTP server on the test's own thread, under a clock that the test moves.

#ifndef PINWHEEL_TESTS_NET_HTTP_FIXTURE_H_
#define PINWHEEL_TESTS_NET_HTTP_FIXTURE_H_

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pinwheel/loop/internal/loop_internals.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/loop/task_group.h"
#include "pinwheel/net/http/internal/server_connection.h"
#include "pinwheel/tests/support/sockets.h"

namespace pinwheel::test {

// A body of these pieces.
inline BodyStream Pieces(std::vector<std::string> pieces) {
  return BodyStream([pieces, next = size_t{0}]() mutable -> Task<BodyPiece> {
    if (next == pieces.size()) co_return std::nullopt;
    co_return pieces[next++];
  });
}

// Up to the end of a message's headers.
inline std::string ReadHead(TestSocket& socket) {
  std::string head;
  while (!head.ends_with("\r\n\r\n")) {
    const std::string byte = socket.Read(1);
    if (byte.empty()) break;
    head += byte;
  }
  return head;
}

// A head, and as much as its Content-Length says.
inline std::string ReadMessage(TestSocket& socket) {
  std::string head = ReadHead(socket);
  const size_t length_at = head.find("Content-Length: ");
  if (length_at == std::string::npos) return head;
  return head + socket.Read(std::stoul(head.substr(length_at + 16)));
}

MATCHER_P2(FailsWith, code, text, "") {
  const absl::Status& status = internal::StatusOf(arg);
  *result_listener << status;
  return status.code() == code && absl::StrContains(status.message(), text);
}

class HttpFixture : public ::testing::Test {
 protected:
  class Owner final : public internal::http::ServerConnection::Owner {
   public:
    Owner(HttpFixture& test, Socket socket)
        : connection(test.loop_, *this, test.config_, std::move(socket)),
          test_(test) {}

    void RunHandlers(absl::FunctionRef<void()> handlers) override {
      handlers();
    }
    void StartTask(absl::AnyInvocable<Task<>()> make_task) override {
      tasks_.Start(std::move(make_task));
    }
    void OnFinished() override {
      test_.connections_.remove_if(
          [this](const Owner& owner) { return &owner == this; });
    }

    internal::http::ServerConnection connection;

   private:
    HttpFixture& test_;
    TaskGroup tasks_;
  };

  HttpFixture() {
    SetLogSink([this](Severity, std::string_view line) { log_ += line; });
    routes_.Get("/hello",
                [](const HttpRequest&) { return HttpResponse::Text("hello"); });
    routes_.Add("*", "/echo", [](HttpRequest request) {
      return HttpResponse::Text(std::move(request.body));
    });
  }
  ~HttpFixture() override { SetLogSink(nullptr); }

  // The server starts, with the routes and options so far, on the first call.
  const SocketAddress& address() {
    if (!acceptor_) {
      EXPECT_EQ(routes_.status(), absl::OkStatus());
      acceptor_.emplace(
          loop_, ListeningSocket::Bind("127.0.0.1:0", {}, clock_).value(),
          [this](Socket socket) {
            ++accepted_;
            connections_.emplace_back(*this, std::move(socket));
          });
    }
    return acceptor_->address();
  }
  std::string Url(const std::string& path, const std::string& scheme = "http") {
    return scheme + "://" + address().ToString() + path;
  }
  TestSocket Send(std::string_view bytes) {
    TestSocket client = TestSocket::Connect(address());
    client.Write(bytes);
    return client;
  }

  // Begins a task, whose result appears in what this returns.
  template <typename T>
  std::shared_ptr<std::optional<T>> Begin(Task<T> task) {
    auto result = std::make_shared<std::optional<T>>();
    loop_.Start([task = std::move(task), result]() mutable -> Task<> {
      result->emplace(co_await std::move(task));
    });
    return result;
  }
  template <typename T>
  static T Finish(const std::shared_ptr<std::optional<T>>& result) {
    WaitUntil([&] { return result->has_value(); });
    return std::move(**result);
  }
  template <typename T>
  T Await(Task<T> task) {
    return Finish(Begin(std::move(task)));
  }
  void Pass(Duration time) {
    loop_.Turn();
    clock_.Advance(time);
    loop_.Turn();
  }

  HandClock clock_;
  HandLoop loop_{clock_};
  std::shared_ptr<internal::http::ServerConfig> config_ =
      std::make_shared<internal::http::ServerConfig>();
  HttpRoutes& routes_ = config_->routes;
  HttpServerOptions& options_ = config_->options;
  std::string log_;
  int accepted_ = 0;
  std::list<Owner> connections_;
  std::optional<Acceptor> acceptor_;
};

}  // namespace pinwheel::test

#endif  // PINWHEEL_TESTS_NET_HTTP_FIXTURE_H_
