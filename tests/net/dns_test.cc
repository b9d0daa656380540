// Look-ups against dnsmasq on loopback, and against a server that is silent.

#include "pinwheel/net/dns.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <optional>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pinwheel/loop/internal/loop_internals.h"
#include "pinwheel/net/udp.h"
#include "pinwheel/tests/support/sockets.h"

namespace pinwheel {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using test::TestSocket;
using test::WaitUntil;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// It knows the names under .test, and has no server to pass others on to.
class Dnsmasq {
 public:
  static constexpr int kManyAddresses = 100;  // Too many for a datagram.

  Dnsmasq() : address_(TestSocket::Listen().address()) {
    std::vector<std::string> words = {
        "/usr/sbin/dnsmasq",
        "--no-daemon",
        "--log-facility=/dev/null",
        "--conf-file=/dev/null",
        "--no-resolv",
        "--no-hosts",
        "--bind-interfaces",
        "--listen-address=127.0.0.1",
        "--port=" + std::to_string(address_.port()),
        "--local=/test/",
        "--host-record=both.test,127.0.0.1,::1",
        "--host-record=four.test,127.0.0.1",
        "--host-record=short.test.test,127.0.0.1",
        "--cname=alias.test,four.test"};
    for (int i = 1; i <= kManyAddresses; ++i) {
      words.push_back("--host-record=many.test,127.0.1." + std::to_string(i));
    }
    std::vector<char*> arguments(words.size() + 1);
    for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
    pid_ = fork();
    if (pid_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      execv(arguments[0], arguments.data());
      _exit(1);
    }
    WaitUntil([this] {
      if (waitpid(pid_, nullptr, WNOHANG) != 0) {
        throw std::runtime_error("dnsmasq did not start");
      }
      try {
        return TestSocket::Connect(address_).fd() >= 0;
      } catch (const std::system_error&) {
        return false;
      }
    });
  }
  ~Dnsmasq() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  Resolver resolver() const {
    return DnsResolver({.servers = {address_.ToString()}, .timeout = 30s});
  }

 private:
  SocketAddress address_;
  pid_t pid_;
};

struct SilentServer final : DatagramHandler {
  explicit SilentServer(EventLoop& loop) : socket(loop, *this) {
    EXPECT_TRUE(socket.Bind("127.0.0.1:0").ok());
  }
  void OnDatagram(std::string_view bytes, const SocketAddress& from) override {
    queries.emplace_back(bytes, from);
  }
  Resolver resolver(Duration timeout) const {
    return DnsResolver(
        {.servers = {socket.address().ToString()}, .timeout = timeout});
  }

  UdpSocket socket;
  std::vector<std::pair<std::string, SocketAddress>> queries;
};

class DnsTest : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(LoopInternals(loop_).channel_count(), 0);
    EXPECT_EQ(LoopInternals(loop_).timer_count(), 0);
  }

  template <typename T>
  T Await(Task<T> task) {
    std::optional<T> result;
    loop_.Start([&]() -> Task<> { result = co_await task; });
    WaitUntil([&] { return result.has_value(); });
    return *std::move(result);
  }
  std::vector<std::string> Found(const char* host, Resolver resolver) {
    const auto found = Await(Resolve(host, 80, std::move(resolver)));
    if (!found.ok()) return {found.status().ToString()};
    std::vector<std::string> texts;
    for (const SocketAddress& address : *found) {
      texts.push_back(address.ToString());
    }
    return texts;
  }

  test::HandLoop loop_;
};

TEST_F(DnsTest, FindsAddressesOfBothFamilies) {
  const Dnsmasq server;
  EXPECT_THAT(Found("both.test", server.resolver()),
              ElementsAre("[::1]:80", "127.0.0.1:80"));
  EXPECT_THAT(Found("ALIAS.test", server.resolver()),
              ElementsAre("127.0.0.1:80"));
  EXPECT_EQ(Found("many.test", server.resolver()).size(),
            Dnsmasq::kManyAddresses);
  EXPECT_THAT(Found("missing.test", server.resolver()),
              ElementsAre(HasSubstr("NOT_FOUND: cannot look up missing.test")));
}

TEST_F(DnsTest, ServersOfOnesOwnReplaceTheSearchDomains) {
  const Dnsmasq server;
  setenv("LOCALDOMAIN", "test", 1);  // As "search test" in resolv.conf.
  EXPECT_THAT(Found("short.test", server.resolver()),
              ElementsAre(HasSubstr("NOT_FOUND")));
  unsetenv("LOCALDOMAIN");
}

TEST_F(DnsTest, ConnectsByNameToAServerOnEitherFamily) {
  const Dnsmasq server;
  for (const char* ip : {"127.0.0.1", "::1"}) {
    const TestSocket listener =
        TestSocket::Listen(*SocketAddress::FromIp(ip, 0));
    const absl::StatusOr<Socket> socket = Await(
        Dial("Both.Test:" + std::to_string(listener.address().port()),
             {.timeout = test::kPatience, .resolver = server.resolver()}));
    ASSERT_TRUE(socket.ok()) << socket.status();
    EXPECT_EQ(socket->host, "both.test");
  }
}

TEST_F(DnsTest, AsksAgainAndThenGivesUp) {
  SilentServer server(loop_);
  EXPECT_THAT(Found("slow.test", server.resolver(5ms)),
              ElementsAre(HasSubstr("DEADLINE_EXCEEDED")));
  WaitUntil([&] { return server.queries.size() > 2; });
}

TEST_F(DnsTest, TheDialDeadlineCoversTheLookUp) {
  const SilentServer server(loop_);
  const absl::StatusOr<Socket> socket = Await(
      Dial("slow.test:80", {.timeout = 5ms, .resolver = server.resolver(1h)}));
  EXPECT_THAT(socket.status().ToString(), HasSubstr("slow.test:80: timed out"));
}

TEST_F(DnsTest, AnAnswerToACancelledLookUpTouchesNothing) {
  SilentServer server(loop_);
  std::shared_ptr<void> lookup = server.resolver(1h)(
      loop_, "slow.test", 80, [](auto) { ADD_FAILURE() << "it called back"; });
  WaitUntil([&] { return server.queries.size() == 2; });
  lookup = nullptr;
  EXPECT_EQ(LoopInternals(loop_).channel_count(), 1);
  for (auto& [query, client] : server.queries) {
    query[2] |= '\x80';  // Makes it an answer.
    EXPECT_TRUE(server.socket.Send(query, client).ok());
  }
  loop_.Turn();
}

TEST_F(DnsTest, ClosingTheLoopEndsALookUpAtOnce) {
  const SilentServer server(loop_);
  auto token = std::make_shared<int>();
  const std::weak_ptr<int> waiter = token;
  loop_.Start([&server, token = std::move(token)]() -> Task<> {
    (co_await Resolve("slow.test", 80, server.resolver(1h))).IgnoreError();
    ADD_FAILURE() << "it went on";
  });
  WaitUntil([&] { return !server.queries.empty(); });
  LoopInternals(loop_).Close();
  EXPECT_TRUE(waiter.expired());
}

TEST_F(DnsTest, ABadServerAddressIsAnError) {
  EXPECT_THAT(Found("a.test", DnsResolver({.servers = {"127.0.0.1:x y"}})),
              ElementsAre(HasSubstr("INVALID_ARGUMENT")));
}

}  // namespace
}  // namespace pinwheel
