// Actors that make their own connection, on real threads.

#include "pinwheel/net/client.h"

#include <atomic>

#include "gmock/gmock.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/net/listener.h"
#include "pinwheel/tests/net/actors_fixture.h"

namespace pinwheel::test {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class ClientActorTest : public NetActorsFixture {
 protected:
  Ref<Talk> Connect(const SocketAddress& address, ClientOptions options = {}) {
    return runtime_.Spawn<Client<Talker>>(address.ToString(), options, &scene_);
  }
};

TEST_F(ClientActorTest, AClientSendsWhatItWroteBeforeItConnected) {
  TestSocket listener = TestSocket::Listen();
  const Ref<Talk> client = Connect(listener.address());
  client.Send(Say{"early"});
  client.Drain();
  EXPECT_EQ(listener.Accept().ReadToEnd(), "early\n");
  EXPECT_EQ(client.Join(kPatience), absl::OkStatus());
}

// Its Run ends only after the stream has closed.
class Lingerer : public Connection<LineCodec> {
 public:
  class Helper : public Actor<> {
   public:
    explicit Helper(Scene* scene) : scene_(*scene) {}
    void OnDrain() { scene_.Note("child drained"); }

   private:
    Scene& scene_;
  };

  explicit Lingerer(Scene* scene) : scene_(*scene) {}

  // The drain is queued before the socket can report that it has connected.
  absl::Status OnStart() {
    Spawn<Helper>(&scene_);
    self().Drain();
    return WriteFrame("early");
  }
  Task<> Run() {
    (co_await stream().Closed()).IgnoreError();
    co_await Sleep(1ms);
    scene_.Note("run ended");
  }

 private:
  Scene& scene_;
};

TEST_F(ClientActorTest,
       ADrainWaitsForARunThatBeginsLateAndThenDrainsTheChildren) {
  TestSocket listener = TestSocket::Listen();
  const AnyRef client = runtime_.Spawn<Client<Lingerer>>(
      listener.address().ToString(), ClientOptions{}, &scene_);
  EXPECT_EQ(listener.Accept().ReadToEnd(), "early\n");
  EXPECT_EQ(client.Join(kPatience), absl::OkStatus());
  EXPECT_THAT(scene_.Await(0), ElementsAre("run ended", "child drained"));
}

class HookedListener : public Listener<Talker> {
 public:
  HookedListener(absl::StatusOr<ListeningSocket> socket, Scene* scene)
      : Listener(std::move(socket), scene), scene_(*scene) {}

  void OnStart() { scene_.Note("listener started"); }

 private:
  Scene& scene_;
};

TEST_F(ClientActorTest, AListenerWithItsOwnOnStartStillAcceptsClients) {
  absl::StatusOr<ListeningSocket> socket = ListeningSocket::Bind("127.0.0.1:0");
  ASSERT_TRUE(socket.ok());
  const SocketAddress address = socket->address();
  runtime_.Spawn<HookedListener>(std::move(socket), &scene_);
  TestSocket client = TestSocket::Connect(address);
  client.Write("close\n");
  EXPECT_EQ(client.ReadToEnd(), "close\n");
  EXPECT_EQ(scene_.Await(2).front(), "listener started");
}

TEST_F(ClientActorTest, AClientThatCannotConnectFailsWithTheCause) {
  const TestSocket vacant = TestSocket::Reserve();
  EXPECT_THAT(Connect(vacant.address()).Join(kPatience).ToString(),
              HasSubstr("refused"));
  const AnyRef hopeless = runtime_.Spawn<Client<Talker>>(
      "no port", ClientOptions{.reconnect = Backoff{}}, &scene_);
  EXPECT_TRUE(absl::IsInvalidArgument(hopeless.Join(kPatience)));
}

TEST_F(ClientActorTest, AClientReconnectsWithAFreshCodecUntilItCloses) {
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

TEST_F(ClientActorTest, AClientStopsOrDrainsInEveryState) {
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
      if (server.fd() >= 0) {
        EXPECT_EQ(server.ReadToEnd(), "");
      }
    }
  }
}

}  // namespace
}  // namespace pinwheel::test
