// Network actors on real threads, against plain sockets.

#include <atomic>
#include <cerrno>
#include <future>
#include <mutex>
#include <system_error>
#include <thread>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/net/client.h"
#include "pinwheel/net/listener.h"
#include "pinwheel/net/udp_actor.h"
#include "pinwheel/tests/support/sockets.h"

namespace pinwheel {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using test::kPatience;
using test::Pattern;
using test::TestSocket;
using test::WaitUntil;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Say {
  std::string line;
};
// Waits for the peer before the next message.
struct SayPatiently {
  std::string line;
};
struct Nap {};
struct Talk : Protocol<Say, SayPatiently, Nap> {};

// What the actors show the test, and the gate with which it holds them up.
struct Scene {
  void Note(std::string event) {
    const std::lock_guard lock(mutex);
    events.push_back(std::move(event));
  }
  std::vector<std::string> Await(size_t count) {
    std::vector<std::string> seen;
    WaitUntil([&] {
      const std::lock_guard lock(mutex);
      return (seen = events).size() >= count;
    });
    return seen;
  }
  Task<> PassGate() {
    ++at_gate;
    while (!gate_open) co_await Sleep(1ms);
  }
  Ref<Talk> AwaitTalker() {
    WaitUntil([this] { return static_cast<bool>(talker.load()); });
    return talker;
  }

  std::mutex mutex;
  std::vector<std::string> events;
  std::atomic<bool> gate_open = false;
  std::atomic<int> at_gate = 0;
  std::atomic<size_t> count = 0;
  std::atomic<Ref<Talk>> talker;
};

// Echoes lines, except for those that tell it to do something else.
class Talker : public Connection<LineCodec, Talk> {
 public:
  explicit Talker(Scene* scene) : Connection(LineCodec(2000)), scene_(*scene) {}

  void OnOpen() {
    scene_.Note("open");
    scene_.talker = self();
  }
  Task<absl::Status> OnFrame(std::string_view line) {
    if (line == "wait") co_await scene_.PassGate();
    if (line == "throw") throw std::runtime_error("as told");
    if (line == "loop") co_return WriteFrame(std::to_string(self().loop()));
    if (line == "name") co_return WriteFrame(self().ToString());
    if (line == "later") {
      Start([this]() -> Task<absl::Status> {
        co_await scene_.PassGate();
        co_return WriteFrame("at last");
      });
    }
    const absl::Status written = WriteFrame(line);
    if (line == "stop") Stop();
    if (line == "close") Close();
    co_return written;
  }
  absl::Status OnBadInput(const absl::Status& error) {
    return WriteFrame(std::string(error.message()));
  }
  void OnClosed(const absl::Status& status) { scene_.Note(status.ToString()); }

  absl::Status On(Say say) { return WriteFrame(say.line); }
  Task<absl::Status> On(SayPatiently say) {
    co_await OrReturn(co_await stream().CaughtUp());
    EXPECT_LE(stream().unsent(), StreamOptions().high_water);
    co_return WriteFrame(say.line);
  }
  // Keeps the actor busy nearly all the time.
  Task<> On(Nap) {
    self().Send(Nap{});
    co_await Sleep(1ms);
  }

 private:
  Scene& scene_;
};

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

class NetActorsTest : public testing::Test {
 protected:
  template <typename A, typename Argument>
  TestSocket Serve(Argument argument, const ListenOptions& options = {}) {
    server_ = Listen<A>(runtime_, "127.0.0.1:0", options, argument).value();
    return TestSocket::Connect(server_.address);
  }
  Ref<Talk> Connect(const SocketAddress& address, ClientOptions options = {}) {
    return runtime_.Spawn<Client<Talker>>(address.ToString(), options, &scene_);
  }
  void AwaitGate() {
    WaitUntil([this] { return scene_.at_gate > 0; });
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

  Scene scene_;
  Runtime runtime_{{.loops = 2, .shutdown_timeout = kPatience}};
  Listening server_;
};

TEST_F(NetActorsTest, ConnectionsTakeTheLoopsInTurnUnderTheirOwnName) {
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

TEST_F(NetActorsTest, AHalfCloseGetsEveryReplyAndThenTheActorStops) {
  TestSocket client = Serve<Talker>(&scene_);
  client.Write("one\r\nlater\nunended");
  client.ShutdownWrite();
  EXPECT_EQ(client.Read(18), "one\nlater\nunended\n");
  scene_.gate_open = true;
  EXPECT_EQ(client.ReadToEnd(), "at last\n");
  EXPECT_EQ(scene_.AwaitTalker().Join(kPatience), absl::OkStatus());
  EXPECT_THAT(scene_.Await(2), ElementsAre("open", "OK"));
}

TEST_F(NetActorsTest, ReadingPausesWhileAHandlerIsSuspended) {
  TestSocket client = Serve<Talker>(&scene_);
  client.Write("wait\n");
  const size_t written = Flood(client);
  scene_.gate_open = true;
  EXPECT_EQ(client.Read(5), "wait\n");
  const size_t whole_lines = written - (written % 1000);
  EXPECT_EQ(client.Read(whole_lines).size(), whole_lines);
}

TEST_F(NetActorsTest, CongestionDownstreamPausesAHandler) {
  ExpectCongestionToPauseReading<FrameFeeder>();
}

TEST_F(NetActorsTest, CongestionDownstreamPausesACoroutine) {
  ExpectCongestionToPauseReading<RunFeeder>();
}

TEST_F(NetActorsTest, APeerThatIsBehindPausesACoroutine) {
  TestSocket client = Serve<Runner>(&scene_);
  Flood(client);
  EXPECT_EQ(client.error(), 0);
}

TEST_F(NetActorsTest, SteadyMailDoesNotStarveInput) {
  TestSocket client = Serve<Talker>(&scene_);
  scene_.AwaitTalker().Send(Nap{});
  client.Write("a\nb\nclose\n");
  EXPECT_EQ(client.ReadToEnd(), "a\nb\nclose\n");
}

TEST_F(NetActorsTest, WritesFromAnotherThreadToASlowReaderStayBounded) {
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

TEST_F(NetActorsTest, AFailureOrBadInputCostsOneConnectionAndNoReply) {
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

TEST_F(NetActorsTest, ShutdownFinishesTheWorkInHandAndClosesInGoodOrder) {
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

TEST_F(NetActorsTest, RunSeesTheEndAResetAndADrain) {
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

TEST_F(NetActorsTest, ASupervisedListenerBindsWhenItStarts) {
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

TEST_F(NetActorsTest, AClientSendsWhatItWroteBeforeItConnected) {
  TestSocket listener = TestSocket::Listen();
  const Ref<Talk> client = Connect(listener.address());
  client.Send(Say{"early"});
  client.Drain();
  EXPECT_EQ(listener.Accept().ReadToEnd(), "early\n");
  EXPECT_EQ(client.Join(kPatience), absl::OkStatus());
}

TEST_F(NetActorsTest, AClientThatCannotConnectFailsWithTheCause) {
  const TestSocket vacant = TestSocket::Reserve();
  EXPECT_THAT(Connect(vacant.address()).Join(kPatience).ToString(),
              HasSubstr("refused"));
  const AnyRef hopeless = runtime_.Spawn<Client<Talker>>(
      "no port", ClientOptions{.reconnect = Backoff{}}, &scene_);
  EXPECT_TRUE(absl::IsInvalidArgument(hopeless.Join(kPatience)));
}

TEST_F(NetActorsTest, AClientReconnectsWithAFreshCodecUntilItCloses) {
  TestSocket listener = TestSocket::Reserve();
  std::atomic<int> refusals = 0;
  SetLogSink([&](Severity, std::string_view) { ++refusals; });
  const Ref<Talk> client = Connect(
      listener.address(), {.reconnect = Backoff{.first = 1ms, .longest = 4ms}});
  client.Send(Say{"queued"});
  WaitUntil([&] { return refusals >= 3; });
  SetLogSink(nullptr);
  ASSERT_EQ(Platform::System().Listen(listener.fd(), 8), 0);

  TestSocket first = listener.Accept();
  first.Write("a\na line that never ends");
  EXPECT_EQ(first.Read(9), "queued\na\n");
  first.Reset();
  TestSocket second = listener.Accept();
  second.Write("close\n");
  EXPECT_EQ(second.ReadToEnd(), "close\n");
  EXPECT_EQ(client.Join(kPatience), absl::OkStatus());
  EXPECT_THAT(scene_.Await(4),
              ElementsAre("open", HasSubstr("reset"), "open", "OK"));
}

TEST_F(NetActorsTest, AClientStopsOrDrainsInEveryState) {
  TestSocket live = TestSocket::Listen();
  const TestSocket deaf = TestSocket::Listen(SocketAddress::Loopback(0), 0);
  const TestSocket filler = TestSocket::Connect(deaf.address());
  const TestSocket vacant = TestSocket::Reserve();
  const ClientOptions patient = {
      .dial = {.timeout = 1h},
      .reconnect = Backoff{.first = 1h, .longest = 1h}};
  for (const auto end : {&AnyRef::Stop, &AnyRef::Drain}) {
    for (const SocketAddress& address :
         {live.address(), deaf.address(), vacant.address()}) {
      const AnyRef client = Connect(address, patient);
      TestSocket server =
          address == live.address() ? live.Accept() : TestSocket();
      (client.*end)();
      EXPECT_EQ(client.Join(kPatience), absl::OkStatus());
      if (server.fd() >= 0) EXPECT_EQ(server.ReadToEnd(), "");
    }
  }
}

TEST(RuntimeAtTheDescriptorLimit, ThrowsIfALaterLoopCannotBeMade) {
  struct ScarcePlatform : Platform {
    std::unique_ptr<Selector> NewSelector() override {
      if (left-- == 0) throw std::system_error(EMFILE, std::generic_category());
      return Platform::NewSelector();
    }
    int left = 2;
  } platform;
  EXPECT_THROW(Runtime({.loops = 3, .loop = {.platform = &platform}}),
               std::system_error);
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

TEST_F(NetActorsTest, AUdpActorTakesOneDatagramAtATime) {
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
}  // namespace pinwheel
