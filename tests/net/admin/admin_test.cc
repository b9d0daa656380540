#include "pinwheel/net/admin/admin.h"

#include <array>
#include <atomic>
#include <latch>
#include <map>
#include <set>
#include <stdexcept>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "pinwheel/actors/actor.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/submit.h"
#include "pinwheel/loop/trace/recording.h"
#include "pinwheel/loop/trace/span.h"
#include "pinwheel/net/http/client.h"
#include "pinwheel/net/http/server.h"
#include "pinwheel/tests/support/sockets.h"

// Outside pinwheel, so that reports give the types their bare names.
namespace {

using namespace pinwheel;  // NOLINT(google-build-using-namespace)
using namespace std::chrono_literals;
using Json = nlohmann::json;
using test::kPatience;
using test::TestSocket;
using test::WaitUntil;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

struct Work;
struct Ping {
  using Reply = std::string;  // The trace that it came in.
};
struct Relay {
  using Reply = std::string;
  Ref<Work> to;
};
struct Crash {};
struct Doze {};
struct Block {
  std::latch* until;
};
struct Breed {
  using Reply = void;
  int children;
};
struct Work : Protocol<Ping, Relay, Crash, Doze, Block, Breed> {};

class Worker : public Actor<Work> {
 public:
  std::string On(Ping) {
    return CurrentTrace() ? TraceId(*CurrentTrace()) : "untraced";
  }
  Task<absl::StatusOr<std::string>> On(Relay relay) {
    co_return co_await relay.to.Ask(Ping{}, 1h);
  }
  void On(Crash) { throw std::runtime_error("out of <ink>"); }
  Task<> On(Doze) { co_await Sleep(1h); }
  void On(Block block) { block.until->wait(); }
  void On(Breed breed) {
    for (int i = 0; i < breed.children; ++i) Spawn<Worker>({.loop = i % 2});
  }
};

std::string Request(const std::string& path, const std::string& headers) {
  return "GET " + path + " HTTP/1.0\r\n" + headers + "\r\n";
}

std::string Exchange(const SocketAddress& server, const std::string& request) {
  TestSocket client = TestSocket::Connect(server);
  client.Write(request);
  return client.ReadToEnd();
}

std::string Body(const std::string& response) {
  return response.substr(response.find("\r\n\r\n") + 4);
}

auto HasStatus(int status) {
  return StartsWith("HTTP/1.1 " + std::to_string(status));
}

class AdminTest : public ::testing::Test {
 protected:
  explicit AdminTest(Duration stall_threshold = kForever)
      : runtime_({.loops = 2, .stall_threshold = stall_threshold}) {}
  ~AdminTest() override {
    for (const AnyRef worker : workers_) worker.Stop();
  }

  Ref<Work> Spawn(const std::string& name, int loop) {
    const Ref<Work> worker =
        runtime_.Supervise<Worker>({.name = name, .loop = loop});
    EXPECT_TRUE(worker.BlockingAsk(Ping{}, kPatience).ok());
    workers_.push_back(worker);
    return worker;
  }

  std::string Get(const std::string& path, const std::string& headers = "") {
    return Exchange(admin_->address(), Request(path, headers));
  }
  Json GetJson(const std::string& path) { return Json::parse(Body(Get(path))); }
  Json First(const std::string& sort) {
    return GetJson("/actors?limit=1&sort=" + sort)["actors"][0];
  }
  double Metric(const std::string& name, int loop) {
    const std::string text = Get("/metrics");
    const std::string key =
        "\npinwheel_" + name + "{loop=\"" + std::to_string(loop) + "\"} ";
    const size_t at = text.find(key);
    if (at == std::string::npos) throw std::runtime_error("no metric " + name);
    return std::stod(text.substr(at + key.size()));
  }

  Runtime runtime_;
  std::unique_ptr<AdminServer> admin_ = AdminServer::Start(runtime_).value();
  std::vector<AnyRef> workers_;
};

TEST_F(AdminTest, ListensOnLoopbackAndIsHealthyUntilShutdown) {
  EXPECT_EQ(admin_->address().host(), "127.0.0.1");
  EXPECT_THAT(Get("/healthz"),
              AllOf(HasStatus(200), HasSubstr("\r\n\r\nok\n")));
  EXPECT_THAT(Get("/"), AllOf(HasStatus(200), HasSubstr("Supervision tree")));
  runtime_.Shutdown();
  EXPECT_THAT(Get("/healthz"),
              AllOf(HasStatus(503), HasSubstr("shutting down")));
  ASSERT_TRUE(runtime_.Wait().ok());
  EXPECT_EQ(GetJson("/actors")["unresponsive_loops"], Json({0, 1}));
}

TEST_F(AdminTest, SaysWhyItCannotStart) {
  const auto taken =
      AdminServer::Start(runtime_, {.port = admin_->address().port()});
  EXPECT_THAT(taken.status().ToString(),
              HasSubstr(admin_->address().ToString()));
  const auto bad = AdminServer::Start(runtime_, {.host = "127.0.0"});
  EXPECT_THAT(bad.status().ToString(), HasSubstr("127.0.0"));
}

TEST_F(AdminTest, CountsMessagesFailuresAndDeadLettersByLoop) {
  const Ref<Work> worker = Spawn("worker", 1);
  const double before = Metric("messages_total", 1);
  for (int i = 0; i < 5; ++i) worker.Send(Ping{});
  worker.Send(Crash{});
  ASSERT_TRUE(worker.BlockingAsk(Ping{}, kPatience).ok());
  EXPECT_EQ(Metric("messages_total", 1) - before, 7);
  EXPECT_EQ(Metric("messages_total", 0), 0);
  EXPECT_EQ(Metric("actors", 1), 1);
  EXPECT_EQ(Metric("failures_total", 1), 1);
  EXPECT_EQ(Metric("restarts_total", 1), 1);
  EXPECT_GT(Metric("batches_total", 1), 0);
  EXPECT_EQ(First("restarts")["restarts"], 1);

  const Json failure = GetJson("/failures")["failures"].at(0);
  EXPECT_THAT(failure["actor"].get<std::string>(), HasSubstr("\"worker\""));
  EXPECT_EQ(failure["in"], "Crash");
  EXPECT_THAT(failure["error"].get<std::string>(), HasSubstr("out of <ink>"));

  worker.Send(Doze{});
  for (int i = 0; i < 3; ++i) worker.Send(Ping{});
  WaitUntil([&] { return Metric("backlog_messages", 1) == 3; });
  worker.Stop();
  WaitUntil([&] { return Metric("dead_letters_total", 1) == 3; });
  WaitUntil([&] { return Metric("actors", 1) == 0; });
}

TEST_F(AdminTest, CountsConnectionsAndBytesButNotItsOwn) {
  const auto total = [&](const std::string& name) {
    return Metric(name, 0) + Metric(name, 1);
  };
  const auto server = ServeHttp(runtime_, "127.0.0.1:0", HttpRoutes()).value();
  TestSocket client = TestSocket::Connect(server.address);
  WaitUntil([&] { return total("connections") == 1; });
  const std::string request = Request("/", "");
  client.Write(request);
  const std::string response = client.ReadToEnd();
  client.Close();
  WaitUntil([&] { return total("connections") == 0; });
  EXPECT_EQ(total("connections_opened_total"), 1);
  EXPECT_EQ(total("received_bytes_total"), request.size());
  EXPECT_EQ(total("sent_bytes_total"), response.size());
}

TEST_F(AdminTest, ShowsWhoAwaitsWhomAndWhereMailWaits) {
  const Ref<Work> sleeper = Spawn("sleeper", 1);
  const Ref<Work> asker = Spawn("\"asker\"\xff", 0);
  sleeper.Send(Doze{});
  asker.Send(Relay{sleeper});
  for (int i = 0; i < 4; ++i) asker.Send(Ping{});
  WaitUntil([&] { return sleeper.backlog() == 1 && asker.backlog() == 4; });

  const Json actor = First("Backlog");
  EXPECT_EQ(actor["name"], "\"asker\"\uFFFD");
  EXPECT_EQ(actor["type"], "Worker");
  EXPECT_EQ(actor["loop"], 0);
  EXPECT_EQ(actor["parent"], std::to_string(runtime_.root().id()));
  EXPECT_EQ(actor["backlog"], 4);
  const Json wait = actor["awaits"].at(0);
  EXPECT_EQ(wait["in"], "Relay");
  EXPECT_EQ(wait["whom"], sleeper.ToString());
  EXPECT_EQ(wait["whom_id"], std::to_string(sleeper.id()));
  EXPECT_EQ(wait["blocks_mail"], true);
  EXPECT_GT(wait["seconds"].get<double>(), 0);
  EXPECT_EQ(First("wait")["awaits"].size(), 1);
}

TEST_F(AdminTest, PagesListEachActorOnce) {
  constexpr int kChildren = 4500;
  const Ref<Work> parent = Spawn("parent", 1);
  ASSERT_TRUE(parent.BlockingAsk(Breed{kChildren}, kPatience).ok());
  WaitUntil(
      [&] { return Metric("actors", 0) + Metric("actors", 1) > kChildren; });
  ASSERT_TRUE(Submit(runtime_.loop(0), [] {}).get().ok());
  EXPECT_EQ(First("children")["children"], kChildren);
  EXPECT_EQ(GetJson("/actors")["actors"].size(), 100);

  std::multiset<std::string> children;
  for (Json page = {{"next", "0.0"}}; !page["next"].is_null();) {
    page =
        GetJson("/actors?limit=1300&from=" + page["next"].get<std::string>());
    EXPECT_TRUE(page["next"].is_null() || page["actors"].size() == 1300);
    for (const Json& actor : page["actors"]) {
      if (actor["parent"] != std::to_string(parent.id())) continue;
      children.insert(actor["id"].get<std::string>());
    }
  }
  EXPECT_EQ(children.size(), kChildren);
  EXPECT_EQ(std::set(children.begin(), children.end()).size(), kChildren);
  EXPECT_TRUE(GetJson("/actors?from=1.9999999")["actors"].empty());
  EXPECT_TRUE(GetJson("/actors?from=7.0")["actors"].empty());
}

TEST_F(AdminTest, ABadQueryIsRefusedWithItsCause) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"/actors?limit=0", "from 1 to 10000"},
      {"/failures?limit=many", "from 1 to 10000"},
      {"/actors?sort=age", "backlog, children, restarts or wait"},
      {"/actors?from=-1.0", "next of a page"},
      {"/actors?from=0.4294967295", "next of a page"},
      {"/actors?sort=wait&from=0.0", "no pages"},
      {"/trace?seconds=61", "from 1 to 60"}};
  for (const auto& [path, cause] : mistakes) {
    EXPECT_THAT(Get(path), AllOf(HasStatus(400), HasSubstr(cause)));
  }
}

TEST_F(AdminTest, OnLoopbackItAnswersToNoOtherSitesName) {
  for (const std::string host :
       {"LocalHost:1", "127.0.0.1", "[::1]", "[::1]:1"}) {
    EXPECT_THAT(Get("/actors", "Host: " + host + "\r\n"), HasStatus(200));
  }
  EXPECT_THAT(Get("/actors", "Host: shop.example:80\r\n"), HasStatus(403));
}

TEST_F(AdminTest, ItMayEndWhileALoopOwesItAnAnswer) {
  std::latch release(1);
  Spawn("busy", 0).Send(Block{&release});
  TestSocket client = TestSocket::Connect(admin_->address());
  client.Write(Request("/actors", ""));
  EXPECT_THAT(Get("/healthz"), HasStatus(200));
  admin_ = nullptr;
  release.count_down();
  EXPECT_TRUE(workers_[0].alive());
  EXPECT_TRUE(workers_[0].As<Work>()->BlockingAsk(Ping{}, kPatience).ok());
}

class StallTest : public AdminTest {
 protected:
  StallTest() : AdminTest(20ms) {}
};

TEST_F(StallTest, AHandlerThatDoesNotReturnIsNamedAndTheRestStaysVisible) {
  std::atomic<int> reports = 0;
  const Ref<Work> stuck = Spawn("stuck", 1);
  Spawn("free", 0);
  const std::string report = "loop 1 has been held for more than 20ms by " +
                             stuck.ToString() + ", handling Block";
  SetLogSink(
      [&](Severity, std::string_view text) { reports += text == report; });
  std::latch release(1);
  stuck.Send(Block{&release});
  WaitUntil([&] { return reports > 0; });

  EXPECT_THAT(Get("/healthz"), AllOf(HasStatus(503), HasSubstr(report)));
  EXPECT_EQ(GetJson("/loops")["loops"][1]["stall"], report);
  EXPECT_EQ(Metric("stalled", 1), 1);
  EXPECT_GE(Metric("stalls_total", 1), 1);
  WaitUntil(
      [&] { return Get("/actors").find("\"free\"") != std::string::npos; });
  EXPECT_EQ(GetJson("/actors")["unresponsive_loops"].back(), 1);

  release.count_down();
  WaitUntil([&] { return Get("/healthz").ends_with("ok\n"); });
  SetLogSink(nullptr);
  EXPECT_EQ(reports, 1);
  EXPECT_TRUE(stuck.BlockingAsk(Ping{}, kPatience).ok());
}

TEST_F(StallTest, ASecondHandlerInTheSameIterationIsNamedToo) {
  const std::array workers = {Spawn("first", 1), Spawn("second", 1)};
  std::latch release[] = {std::latch(1), std::latch(1)};
  runtime_.loop(1).Execute([&] {
    for (const int i : {0, 1}) workers[i].Send(Block{&release[i]});
  });
  for (const int i : {0, 1}) {
    WaitUntil([&] {
      return runtime_.stall(1).report.ends_with(workers[i].ToString() +
                                                ", handling Block");
    });
    release[i].count_down();
  }
  EXPECT_TRUE(workers[1].BlockingAsk(Ping{}, kPatience).ok());
}

constexpr std::string_view kTrace = "0af7651916cd43dd8448eb211c80319c";

using TracingTest = AdminTest;

TEST_F(TracingTest, ATraceEntersCrossesLoopsAndLeaves) {
  const Ref<Work> front = Spawn("front", 0);
  const Ref<Work> back = Spawn("back", 1);
  HttpRoutes routes;
  routes.Get("/header", [](const HttpRequest& request) {
    return HttpResponse::Text(
        std::string(request.headers.Get("traceparent").value_or("none")));
  });
  routes.Get(
      "/buy", [=](HttpRequest request) -> Task<absl::StatusOr<HttpResponse>> {
        const Span span("buy");
        const std::string asked =
            co_await OrReturn(co_await front.Ask(Relay{back}, 1h));
        HttpClient client;
        const HttpResponse echoed =
            co_await OrReturn(co_await client.Get(*request.Query("next")));
        co_return HttpResponse::Text(asked + " " + echoed.body);
      });
  const auto server =
      ServeHttp(runtime_, "127.0.0.1:0", std::move(routes)).value();
  const std::string path =
      "/buy?next=http://" + server.address.ToString() + "/header";
  const std::string trace(kTrace);

  TraceRecording recording;
  EXPECT_EQ(Body(Exchange(server.address, Request(path, ""))), "untraced none");
  const std::string header =
      "traceparent: 00-" + trace + "-00000000000000ab-01\r\n";
  EXPECT_THAT(Body(Exchange(server.address, Request(path, header))),
              AllOf(StartsWith(trace + " 00-" + trace + "-"),
                    Not(HasSubstr("00000000000000ab"))));
  EXPECT_EQ(back.BlockingAsk(Ping{}, kPatience).value(), "untraced");
  ASSERT_TRUE(front.BlockingAsk(Ping{}, kPatience).ok());

  std::map<std::string, RecordedSpan> spans;
  for (const RecordedSpan& span : recording.Finish().spans) {
    EXPECT_EQ(TraceId(span.context), trace);
    spans[span.name] = span;
  }
  EXPECT_EQ(spans.at("buy").parent, 0xab);
  EXPECT_EQ(spans.at("Relay").parent, spans.at("buy").context.span);
  EXPECT_EQ(spans.at("Ping").parent, spans.at("Relay").context.span);
  EXPECT_EQ(spans.at("Ping").actor, back.ToString());
  EXPECT_NE(spans.at("Ping").thread.id, spans.at("Relay").thread.id);
}

TEST_F(TracingTest, TheEndpointRecordsForOneRequestAtATime) {
  TestSocket client = TestSocket::Connect(admin_->address());
  client.Write(Request("/trace?seconds=60", ""));
  WaitUntil(&TraceRecording::AnyActive);
  EXPECT_THAT(Get("/trace"), HasStatus(409));
  admin_ = AdminServer::Start(runtime_).value();
  EXPECT_FALSE(TraceRecording::AnyActive());
}

}  // namespace
