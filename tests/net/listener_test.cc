// Actors that serve, on real threads, against plain sockets.

#include "pinwheel/net/listener.h"

#include <future>
#include <system_error>
#include <thread>

#include "gmock/gmock.h"
#include "pinwheel/net/udp_actor.h"
#include "pinwheel/tests/net/actors_fixture.h"

namespace pinwheel::test {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Runner : public Connection<LineCodec> {
 public:
  explicit Runner(Scene* scene) : scene_(*scene) {}

  Task<absl::Status> Run() {
    absl::StatusOr<std::string> line;
    while ((line = co_await Read()).ok()) {
      if (*line == "wait") co_await scene_.PassGate();
      co_await OrReturn(WriteFrame(*line));
    }
    scene_.Note(absl::StatusCodeToString(line.status().code()));
    co_return WriteFrame("bye");
  }

 private:
  Scene& scene_;
};

struct Sink : Protocol<Say> {};
class SlowSink : public Actor<Sink> {
 public:
  explicit SlowSink(Scene* scene) : scene_(*scene) {}
  Task<> OnStart() { return scene_.PassGate(); }
  void On(Say) { ++scene_.count; }

 private:
  Scene& scene_;
};

class FrameFeeder : public Connection<LineCodec> {
 public:
  explicit FrameFeeder(Ref<Sink> sink) : sink_(sink) {}
  void OnFrame(std::string_view line) { sink_.Send(Say{std::string(line)}); }

 private:
  Ref<Sink> sink_;
};

class RunFeeder : public Connection<LineCodec> {
 public:
  explicit RunFeeder(Ref<Sink> sink) : sink_(sink) {}
  Task<> Run() {
    absl::StatusOr<std::string> line;
    while ((line = co_await Read()).ok()) sink_.Send(Say{*std::move(line)});
  }

 private:
  Ref<Sink> sink_;
};

class ServingActorTest : public NetActorsFixture {
 protected:
  template <typename A, typename Argument>
  TestSocket Serve(Argument argument, const ListenOptions& options = {}) {
    server_ = Listen<A>(runtime_, "127.0.0.1:0", options, argument).value();
    return TestSocket::Connect(server_.address);
  }
  // Writes lines of 1,000 bytes until the server stops taking them.
  static size_t Flood(TestSocket& client) {
    const std::string line = std::string(999, 'x') + "\n";
    size_t written = 0;
    for (int refusals = 0; refusals < 100 && written < kEndless;) {
      const size_t more = client.WriteSome(line.substr(written % line.size()));
      written += more;
      refusals = more == 0 ? refusals + 1 : 0;
      if (more == 0) std::this_thread::sleep_for(1ms);
    }
    EXPECT_LT(written, kEndless);
    return written;
  }
  template <typename Feeder>
  void ExpectCongestionToPauseReading() {
    TestSocket client = Serve<Feeder>(runtime_.Spawn<SlowSink>(&scene_));
    const size_t written = Flood(client);
    client.ShutdownWrite();
    scene_.gate_open = true;
    WaitUntil([&] { return scene_.count == (written + 999) / 1000; });
  }

  // Far more than the kernel's buffers and a mailbox hold.
  static constexpr size_t kEndless = size_t{100} << 20;

  Listening server_;
};

TEST_F(ServingActorTest, ConnectionsTakeTheLoopsInTurnUnderTheirOwnName) {
  TestSocket first = Serve<Talker>(&scene_);
  TestSocket second = TestSocket::Connect(server_.address);
  first.Write("loop\n");
  second.Write("loop\n");
  EXPECT_NE(first.Read(2), second.Read(2));
  EXPECT_EQ(server_.listener.BlockingAsk(CountConnections{}, kPatience).value(),
            2);
  second.Write("name\nclose\n");
  EXPECT_THAT(
      second.ReadToEnd(),
      testing::AllOf(HasSubstr("Talker"), testing::Not(HasSubstr("Attached"))));
}

TEST_F(ServingActorTest, AHalfCloseGetsEveryReplyAndThenTheActorStops) {
  TestSocket client = Serve<Talker>(&scene_);
  client.Write("one\r\nlater\nunended");
  client.ShutdownWrite();
  EXPECT_EQ(client.Read(18), "one\nlater\nunended\n");
  scene_.gate_open = true;
  EXPECT_EQ(client.ReadToEnd(), "at last\n");
  EXPECT_EQ(scene_.AwaitTalker().Join(kPatience), absl::OkStatus());
  EXPECT_THAT(scene_.Await(2), ElementsAre("open", "OK"));
}

TEST_F(ServingActorTest, ReadingPausesWhileAHandlerIsSuspended) {
  TestSocket client = Serve<Talker>(&scene_);
  client.Write("wait\n");
  const size_t written = Flood(client);
  scene_.gate_open = true;
  EXPECT_EQ(client.Read(5), "wait\n");
  const size_t whole_lines = written - (written % 1000);
  EXPECT_EQ(client.Read(whole_lines).size(), whole_lines);
}

TEST_F(ServingActorTest, CongestionDownstreamPausesAHandler) {
  ExpectCongestionToPauseReading<FrameFeeder>();
}

TEST_F(ServingActorTest, CongestionDownstreamPausesACoroutine) {
  ExpectCongestionToPauseReading<RunFeeder>();
}

TEST_F(ServingActorTest, APeerThatIsBehindPausesACoroutine) {
  TestSocket client = Serve<Runner>(&scene_);
  Flood(client);
  EXPECT_EQ(client.error(), 0);
}

TEST_F(ServingActorTest, SteadyMailDoesNotStarveInput) {
  TestSocket client = Serve<Talker>(&scene_);
  scene_.AwaitTalker().Send(Nap{});
  client.Write("a\nb\nclose\n");
  EXPECT_EQ(client.ReadToEnd(), "a\nb\nclose\n");
}

TEST_F(ServingActorTest, WritesFromAnotherThreadToASlowReaderStayBounded) {
  TestSocket client =
      Serve<Talker>(&scene_, {.stream = {.max_unsent = 1 << 20}});
  const Ref<Talk> talker = scene_.AwaitTalker();
  const std::string line = Pattern(1999);
  size_t sent = 0;
  while (talker.TrySend(SayPatiently{line}).ok() || sent < 10000) {
    if (++sent % 1000 == 0) std::this_thread::sleep_for(1ms);
    ASSERT_LT(sent * line.size(), 10 * kEndless);
  }
  EXPECT_TRUE(talker.alive());

  // An actor that does not wait for its peer loses the connection at the cap.
  scene_.talker = Ref<Talk>();
  TestSocket other = TestSocket::Connect(server_.address);
  const Ref<Talk> hasty = scene_.AwaitTalker();
  WaitUntil([&] {
    while (hasty.TrySend(Say{line}).ok()) {
    }
    return !hasty.alive();
  });
  EXPECT_THAT(scene_.Await(3).back(), HasSubstr("max_unsent"));
}

TEST_F(ServingActorTest, AFailureOrBadInputCostsOneConnectionAndNoReply) {
  TestSocket bystander = Serve<Talker>(&scene_);
  const std::pair<std::string, std::string> cases[] = {
      {"throw\n", ""},
      {"stop\n", "stop\n"},
      {Pattern(3000), "a line is longer than the limit of 2000 bytes\n"}};
  for (const auto& [input, reply] : cases) {
    TestSocket client = TestSocket::Connect(server_.address);
    client.Write("first\n" + input + "unheard\n");
    EXPECT_EQ(client.ReadToEnd(), "first\n" + reply);
  }
  bystander.Write("still here\n");
  EXPECT_EQ(bystander.Read(11), "still here\n");
}

TEST_F(ServingActorTest, ShutdownFinishesTheWorkInHandAndClosesInGoodOrder) {
  TestSocket idle = Serve<Talker>(&scene_);
  TestSocket busy = TestSocket::Connect(server_.address);
  busy.Write("later\nwait\n");
  WaitUntil([this] { return scene_.at_gate == 2; });
  scene_.Await(2);
  runtime_.Shutdown();
  EXPECT_EQ(idle.ReadToEnd(), "");
  EXPECT_THROW(TestSocket::Connect(server_.address), std::system_error);
  scene_.gate_open = true;
  EXPECT_THAT(busy.ReadToEnd(), testing::AnyOf("later\nwait\nat last\n",
                                               "later\nat last\nwait\n"));
  EXPECT_EQ(runtime_.Wait(), absl::OkStatus());
  EXPECT_THAT(scene_.Await(4), ElementsAre("open", "open", "OK", "OK"));
}

TEST_F(ServingActorTest, RunSeesTheEndAResetAndADrain) {
  TestSocket ended = Serve<Runner>(&scene_);
  ended.Write("a\nb");
  ended.ShutdownWrite();
  EXPECT_EQ(ended.ReadToEnd(), "a\nb\nbye\n");

  TestSocket reset = TestSocket::Connect(server_.address);
  reset.Reset();
  EXPECT_THAT(scene_.Await(2), ElementsAre("OUT_OF_RANGE", "UNAVAILABLE"));

  TestSocket busy = TestSocket::Connect(server_.address);
  busy.Write("wait\n");
  TestSocket idle = TestSocket::Connect(server_.address);
  idle.Write("c\n");
  EXPECT_EQ(idle.Read(2), "c\n");
  AwaitGate();
  runtime_.Shutdown();
  EXPECT_EQ(idle.ReadToEnd(), "bye\n");
  scene_.gate_open = true;
  EXPECT_EQ(busy.ReadToEnd(), "wait\nbye\n");
}

TEST_F(ServingActorTest, ASupervisedListenerBindsWhenItStarts) {
  const auto listener = runtime_.Supervise<Listener<Talker>>(
      std::string("[::1]:0"), ListenOptions{}, &scene_);
  const SocketAddress address =
      listener.BlockingAsk(GetAddress{}, kPatience).value();
  TestSocket client = TestSocket::Connect(address);
  client.Write("close\n");
  EXPECT_EQ(client.ReadToEnd(), "close\n");

  runtime_.Supervise<Listener<Talker>>(address.ToString(), ListenOptions{},
                                       &scene_);
  EXPECT_THAT(runtime_.Wait().ToString(), HasSubstr("already in use"));
}

class Mirror : public UdpActor<> {
 public:
  Mirror(Scene* scene, std::promise<SocketAddress> bound) : scene_(*scene) {
    EXPECT_EQ(socket().Bind("127.0.0.1:0"), absl::OkStatus());
    bound.set_value(socket().address());
  }

 private:
  void OnDatagram(std::string_view bytes, const SocketAddress& from) override {
    ExtendTurn([this, kept = std::string(bytes), from]() -> Task<absl::Status> {
      if (kept == "wait") co_await scene_.PassGate();
      co_return socket().Send(kept, from);
    });
  }

  Scene& scene_;
};

TEST_F(ServingActorTest, AUdpActorTakesOneDatagramAtATime) {
  std::promise<SocketAddress> bound;
  std::future<SocketAddress> address = bound.get_future();
  runtime_.Spawn<Mirror>(&scene_, std::move(bound));
  TestSocket client(Descriptor(Platform::System().Socket(AF_INET, SOCK_DGRAM)));
  ASSERT_EQ(Platform::System().Connect(client.fd(), address.get()), 0);
  for (const char* bytes : {"wait", "1", "2", "3"}) client.Write(bytes);
  AwaitGate();
  scene_.gate_open = true;
  EXPECT_EQ(client.Read(7), "wait123");
}

}  // namespace
}  // namespace pinwheel::test
