// Both sides of making a connection: the acceptor and the dialer.

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <set>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pinwheel/loop/internal/loop_internals.h"
#include "pinwheel/net/acceptor.h"
#include "pinwheel/net/dialer.h"
#include "pinwheel/tests/support/sockets.h"

namespace pinwheel {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using test::TestSocket;
using test::WaitUntil;
using ::testing::AllOf;
using ::testing::HasSubstr;

struct ScarcePlatform : test::HandClock {
  int Accept(int fd) override {
    ++accepts;
    return exhausted ? -EMFILE : Platform::Accept(fd);
  }
  int Connect(int fd, const SocketAddress& address) override {
    last_connected = fd;
    if (picks_the_targets_port) Bind(fd, address);
    return Platform::Connect(fd, address);
  }
  bool exhausted = false;
  bool picks_the_targets_port = false;
  int accepts = 0;
  int last_connected = -1;
};

// A listener whose backlog is full, so that a connect to it gets no answer.
struct DeafListener {
  TestSocket listener = TestSocket::Listen(SocketAddress::Loopback(0), 0);
  TestSocket filler = TestSocket::Connect(listener.address());
};

Resolver Answering(std::vector<SocketAddress> addresses) {
  return [addresses](EventLoop& loop, const std::string&, uint16_t,
                     LookupCallback callback) {
    auto timer = std::make_shared<Timer>(
        loop, [addresses, callback = std::move(callback)]() mutable {
          callback(addresses);
        });
    timer->Start(0s);
    return timer;
  };
}

class ConnectTest : public testing::Test {
 protected:
  SocketAddress Listen(std::string_view address, ListenOptions options = {}) {
    acceptor_.emplace(
        loop_, ListeningSocket::Bind(address, options, platform_).value(),
        [this](Socket socket) { accepted_.push_back(std::move(socket)); });
    return acceptor_->address();
  }
  void StartDial(const std::string& address, const DialOptions& options = {}) {
    outcomes_.clear();
    dialer_.Start(address, options, [this](absl::StatusOr<Socket> socket) {
      outcomes_.push_back(std::move(socket));
    });
    EXPECT_TRUE(outcomes_.empty()) << "it called back inline";
  }
  absl::Status Outcome() {
    WaitUntil([this] { return !outcomes_.empty(); });
    loop_.Turn();
    EXPECT_EQ(outcomes_.size(), 1);
    return outcomes_.front().status();
  }
  absl::Status Dialed(const std::string& address) {
    StartDial(address);
    return Outcome();
  }
  void Pass(Duration time) {
    loop_.Turn();
    platform_.Advance(time);
    loop_.Turn();
  }

  ScarcePlatform platform_;
  test::HandLoop loop_{platform_};
  std::optional<Acceptor> acceptor_;
  std::vector<Socket> accepted_;
  Dialer dialer_{loop_};
  std::vector<absl::StatusOr<Socket>> outcomes_;
};

TEST_F(ConnectTest, ConnectsOverIpv4Ipv6AndUnixSockets) {
  const std::string path = "/tmp/pinwheel-test-" + std::to_string(getpid());
  // The second use of the path finds the file that the first has left.
  const std::string addresses[] = {"127.0.0.1:0", "[::1]:0", "unix:" + path,
                                   "unix:" + path};
  for (const std::string& address : addresses) {
    EXPECT_EQ(Dialed(Listen(address).ToString()), absl::OkStatus());
    WaitUntil([this] { return accepted_.size() == 1; });
    EXPECT_FALSE(ListeningSocket::Bind(acceptor_->address().ToString()).ok());
    accepted_.clear();
    acceptor_.reset();
  }
  unlink(path.c_str());
}

TEST_F(ConnectTest, ASocketThatMeetsItselfIsRefusedAndLeavesThePortFree) {
  const std::string address = TestSocket::Reserve().address().ToString();
  platform_.picks_the_targets_port = true;
  EXPECT_THAT(Dialed(address).ToString(), HasSubstr("Connection refused"));
  EXPECT_EQ(ListeningSocket::Bind(address).status(), absl::OkStatus());
}

TEST_F(ConnectTest, ErrorsNameTheAddressAndTheCause) {
  const std::string address = Listen("127.0.0.1:0").ToString();
  EXPECT_THAT(ListeningSocket::Bind(address).status().ToString(),
              AllOf(HasSubstr(address), HasSubstr("already in use")));
  const TestSocket reserved = TestSocket::Reserve();
  const std::string vacant = reserved.address().ToString();
  EXPECT_THAT(Dialed(vacant).ToString(),
              AllOf(HasSubstr(vacant), HasSubstr("refused")));
  EXPECT_THAT(Dialed("nonsense").ToString(), HasSubstr("\"nonsense\""));
  EXPECT_THAT(Dialed("name.test:1").ToString(), HasSubstr("DnsResolver"));
}

TEST_F(ConnectTest, ClientsPastTheLimitWaitForAConnectionToClose) {
  const SocketAddress address = Listen("127.0.0.1:0", {.max_connections = 2});
  std::vector<TestSocket> clients(3);
  for (TestSocket& client : clients) client = TestSocket::Connect(address);
  WaitUntil([this] { return accepted_.size() == 2; });
  loop_.Turn();
  EXPECT_EQ(acceptor_->connections(), 2);
  accepted_[0] = {};
  WaitUntil([this] { return accepted_.size() == 3; });
}

TEST_F(ConnectTest, AtTheDescriptorLimitItPausesAndRecovers) {
  platform_.exhausted = true;
  const TestSocket client = TestSocket::Connect(Listen("127.0.0.1:0"));
  WaitUntil([this] { return platform_.accepts > 0; });
  loop_.Turn(100);
  EXPECT_EQ(platform_.accepts, 1);
  platform_.exhausted = false;
  Pass(1s);
  EXPECT_EQ(accepted_.size(), 1);
}

TEST_F(ConnectTest, LocalhostReachesAServerOnEitherFamily) {
  for (const char* address : {"127.0.0.1:0", "[::1]:0"}) {
    const std::string port = std::to_string(Listen(address).port());
    EXPECT_EQ(Dialed("localhost:" + port), absl::OkStatus());
    EXPECT_EQ(Dialed(":" + port), absl::OkStatus());
  }
}

TEST_F(ConnectTest, ASilentAddressDoesNotHoldUpTheNext) {
  const DeafListener deaf;
  const SocketAddress live = Listen("[::1]:0");
  StartDial("two.test:1",
            {.resolver = Answering({deaf.listener.address(), live})});
  Pass(250ms);
  ASSERT_EQ(Outcome(), absl::OkStatus());
  EXPECT_EQ(platform_.PeerAddress(outcomes_[0]->descriptor.get()), live);
}

TEST_F(ConnectTest, OneDeadlineCoversEveryAddress) {
  const DeafListener deaf;
  const std::vector<SocketAddress> three(3, deaf.listener.address());
  StartDial("three.test:1", {.timeout = 3s, .resolver = Answering(three)});
  Pass(1s);
  Pass(1s);
  EXPECT_EQ(LoopInternals(loop_).channel_count(), 3);
  Pass(1s);
  EXPECT_THAT(Outcome().ToString(),
              HasSubstr("three.test:1: timed out after 3s"));
  EXPECT_EQ(LoopInternals(loop_).channel_count(), 0);
}

TEST_F(ConnectTest, SuccessInTheIterationOfTheTimeoutIsOneOutcome) {
  StartDial(Listen("127.0.0.1:0").ToString(), {.timeout = 1s});
  pollfd connected = {.fd = platform_.last_connected, .events = POLLOUT};
  ASSERT_EQ(poll(&connected, 1, test::kPatience / 1ms), 1);
  platform_.Advance(2s);
  EXPECT_EQ(Outcome(), absl::OkStatus());
}

TEST_F(ConnectTest, CancellingLeavesNothingBehind) {
  const DeafListener deaf;
  StartDial(deaf.listener.address().ToString());
  loop_.Turn();
  dialer_.Cancel();
  EXPECT_EQ(LoopInternals(loop_).channel_count(), 0);
  EXPECT_EQ(LoopInternals(loop_).timer_count(), 0);
}

TEST_F(ConnectTest, BackoffDoublesWithJitterUpToItsLimit) {
  const Backoff backoff = {.first = 100ms, .longest = 1s};
  const std::pair<int, Duration> ranges[] = {
      {0, 100ms}, {1, 200ms}, {3, 800ms}, {4, 1s}, {1'000'000, 1s}};
  for (const auto& [failures, range] : ranges) {
    std::set<Duration> delays;
    for (int i = 0; i < 50; ++i) delays.insert(backoff.Delay(failures, loop_));
    EXPECT_GT(delays.size(), 1);
    EXPECT_GE(*delays.begin(), range / 2);
    EXPECT_LE(*delays.rbegin(), range);
  }
}

}  // namespace
}  // namespace pinwheel
