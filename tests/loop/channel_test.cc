// Selector dispatch and Connect, on real sockets.

#include "pinwheel/loop/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <optional>
#include <stdexcept>

#include "gtest/gtest.h"
#include "pinwheel/loop/connect.h"
#include "pinwheel/loop/internal/loop_internals.h"
#include "pinwheel/loop/timeout.h"
#include "pinwheel/tests/support/sockets.h"
#include "tests/loop/fixture.h"

namespace pinwheel {
namespace {

// One end of a socket pair in a channel, whose callbacks a test fills in.
struct Endpoint final : IoHandler {
  explicit Endpoint(EventLoop& loop) : channel(loop, *this) {}

  void Open(unsigned interest) {
    std::array<int, 2> ends;
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()),
              0);
    peer = Descriptor(ends[1]);
    ASSERT_TRUE(channel.Open(Descriptor(ends[0]), interest).ok());
  }
  void OpenWithInput(unsigned interest) {
    Open(interest);
    ASSERT_EQ(write(peer.get(), "x", 1), 1);
  }

  void OnReadable() override { readable(); }
  void OnWritable() override { writable(); }
  void OnHangup() override { hangup(); }
  void OnFlush() override { flush(); }
  void OnResume() override { resume(); }
  void OnAborted(const absl::Status& cause) override { aborted = cause; }

  Action readable, writable, hangup, flush, resume;
  absl::Status aborted;
  Descriptor peer;
  Channel channel;
};

class ChannelTest : public LoopTest {
 protected:
  Action Closing(const std::string& name, Endpoint& endpoint) {
    return Named(name, [&endpoint] { endpoint.channel.Close(); });
  }

  Endpoint a_{loop_};
  Endpoint b_{loop_};
};

TEST_F(ChannelTest, WriteThenReadThenTheOtherPhases) {
  a_.OpenWithInput(kReadable | kWritable);
  a_.writable = Named("write");
  a_.readable = Closing("read", a_);
  loop_.Post(Named("local"));
  loop_.Execute(Named("concurrent"));
  EXPECT_EQ(Run(), "write read concurrent local");
}

TEST_F(ChannelTest, ClosingDuringTheWriteSkipsTheRead) {
  auto endpoint = std::make_unique<Endpoint>(loop_);
  endpoint->OpenWithInput(kReadable | kWritable);
  endpoint->readable = Named("read");
  const Action destroy = Named("write", [&] { endpoint.reset(); });
  endpoint->writable = std::ref(destroy);
  EXPECT_EQ(Run(), "write");
}

TEST_F(ChannelTest, AnEventForAReusedDescriptorIsDroppedAndClosesNothing) {
  a_.OpenWithInput(kReadable);
  b_.OpenWithInput(kReadable);
  const auto replace = [&](Endpoint& self, Endpoint& other) {
    return Named("read", [&] {
      const int number = other.channel.fd();
      other.channel.Close();
      other.Open(kReadable);
      EXPECT_EQ(other.channel.fd(), number);
      self.channel.Close();
      loop_.PostNext([&] {
        Note(other.channel.is_open() ? "open" : "closed");
        other.channel.Close();
      });
    });
  };
  a_.readable = replace(a_, b_);
  b_.readable = replace(b_, a_);
  EXPECT_EQ(Run(), "read | open");
}

TEST_F(ChannelTest, AnEventForADescriptorThatMovedGoesToItsNewLoop) {
  EventLoop second;
  Endpoint moved(second);
  moved.readable = Closing("moved", moved);
  a_.OpenWithInput(kReadable | kWritable);
  a_.writable = [&] {
    EXPECT_TRUE(moved.channel.Open(a_.channel.Release(), kReadable).ok());
  };
  a_.readable = Named("stale");
  EXPECT_EQ(Run(), "");
  second.Run();
  EXPECT_EQ(trace_, "moved");
}

TEST_F(ChannelTest, AHangupWhilePausedIsReportedOnceAndLosesNoInput) {
  a_.OpenWithInput(0);
  a_.peer = {};
  a_.hangup = Named("hangup");
  a_.readable = [&] {
    char byte = 0;
    const bool ended = read(a_.channel.fd(), &byte, 1) == 0;
    Note(ended ? "end" : std::string(1, byte));
    if (ended) a_.channel.Close();
  };
  loop_.Delay(1s, [&] { a_.channel.SetInterest(kReadable); });
  EXPECT_EQ(Run(), "hangup | x | end");
  EXPECT_LE(loop_.stats().iterations.get(), 5U);
}

TEST_F(ChannelTest, ACallbackThatThrowsLosesItsDescriptorAndNoOther) {
  a_.OpenWithInput(kReadable);
  a_.readable = [] { throw std::runtime_error("broken"); };
  b_.OpenWithInput(kReadable);
  b_.readable = [&] { b_.channel.Close(); };
  Run();
  EXPECT_EQ(errors_, Strings{"an I/O callback: broken"});
  EXPECT_EQ(a_.aborted, absl::InternalError("broken"));
  EXPECT_FALSE(a_.channel.is_open());
  EXPECT_TRUE(b_.aborted.ok());
}

TEST_F(ChannelTest, RequestsAreMergedAndDieWithTheChannel) {
  a_.Open(0);
  b_.Open(0);
  a_.resume = Named("resume");
  a_.flush = Closing("flush", a_);
  b_.resume = b_.flush = Named("stale");
  loop_.Post([&] {
    for (Endpoint* endpoint : {&a_, &a_, &b_}) {
      endpoint->channel.RequestFlush();
      endpoint->channel.RequestResume();
    }
    b_.channel.Close();
    loop_.PostLast(Named("task"));
  });
  EXPECT_EQ(Run(), "resume task flush");
}

TEST_F(ChannelTest, WritesThatAlwaysCompleteAtOnceStarveNothing) {
  a_.Open(kWritable);
  a_.writable = a_.flush = a_.resume = [&] {
    time_.now += 100us;
    a_.channel.RequestFlush();
    a_.channel.RequestResume();
  };
  loop_.Delay(20ms, Closing("timer", a_));
  EXPECT_EQ(Run(), "timer");
}

TEST_F(ChannelTest, ATaskThatRepostsItselfDoesNotStarveIo) {
  a_.Open(kReadable);
  a_.readable = Closing("read", a_);
  const Action again = [&] {
    time_.now += 1us;
    if (a_.channel.is_open()) loop_.Post(again);
  };
  loop_.Post([&] {
    EXPECT_EQ(write(a_.peer.get(), "x", 1), 1);
    again();
  });
  EXPECT_EQ(Run(), "read");
}

// I/O takes 6400us, and each task 10us.
TEST_F(ChannelTest, TasksGetTimeInProportionToIo) {
  for (const auto& [io_ratio, tasks] :
       {std::pair{50, 640}, {20, 2560}, {100, 64}}) {
    EventLoop loop({.platform = &time_, .io_ratio = io_ratio});
    Endpoint endpoint(loop);
    endpoint.Open(kWritable);
    endpoint.writable = [&] { time_.now += 6400us; };
    int ran = 0;
    const Action again = [&] {
      ++ran;
      time_.now += 10us;
      loop.PostLast(again);
    };
    loop.Post(again);
    LoopInternals(loop).Step();
    EXPECT_EQ(ran, tasks);
  }
}

TEST_F(ChannelTest, ADescriptorThatCannotBeWatchedIsRefused) {
  const absl::Status status =
      a_.channel.Open(Descriptor(open("/", O_RDONLY)), kReadable);
  EXPECT_TRUE(status.message().find("cannot watch") == 0) << status;
  EXPECT_FALSE(a_.channel.is_open());
  Run();
}

class ConnectTest : public LoopTest {
 protected:
  using Outcome = absl::StatusOr<Descriptor>;

  static void AwaitReadable(const Descriptor& socket) {
    pollfd request = {.fd = socket.get(), .events = POLLIN};
    ASSERT_EQ(poll(&request, 1, -1), 1);
  }

  void TearDown() override {
    listener_ = {};
    filler_ = {};
    EXPECT_EQ(test::OpenDescriptors(), open_at_start_);
  }

  // Until Listen, the address refuses connections.
  SocketAddress Bind(
      const SocketAddress& address = SocketAddress::Loopback(0)) {
    listener_ = Descriptor(time_.Socket(address.family(), SOCK_STREAM));
    EXPECT_EQ(time_.Bind(listener_.get(), address), 0);
    return time_.LocalAddress(listener_.get());
  }
  SocketAddress Listen(
      const SocketAddress& address = SocketAddress::Loopback(0)) {
    const SocketAddress bound = Bind(address);
    EXPECT_EQ(time_.Listen(listener_.get(), 0), 0);
    return bound;
  }
  // Linux ignores connection requests while a listener's backlog is full.
  SocketAddress ListenWithoutAnswering() {
    const SocketAddress address = Listen();
    filler_ = Descriptor(time_.Socket(AF_INET, SOCK_STREAM));
    time_.Connect(filler_.get(), address);
    AwaitReadable(listener_);
    return address;
  }

  void Start(const SocketAddress& address, Duration timeout) {
    connector_.Start(address, timeout, [this](Outcome socket) {
      status_ = socket.status();
      Note(absl::StatusCodeToString(status_.code()));
    });
    EXPECT_EQ(trace_, "");
  }

  const int open_at_start_ = test::OpenDescriptors();
  Descriptor listener_;
  Descriptor filler_;
  Connector connector_{loop_};
  absl::Status status_;
};

TEST_F(ConnectTest, SuccessCancelsTheTimerAndLeavesNothingToSpinOn) {
  Start(Listen(), 1h);
  AwaitReadable(listener_);
  EXPECT_EQ(Run(), "OK");
  EXPECT_EQ(time_.now, At(1000));
  EXPECT_EQ(loop_.stats().iterations.get(), 1U);
}

TEST_F(ConnectTest, OneThatSucceedsAtOnceIsReported) {
  // An address of only a family makes Linux choose an abstract name.
  const sockaddr unnamed = {.sa_family = AF_UNIX};
  Start(Listen({&unnamed, sizeof(unnamed.sa_family)}), 0s);
  EXPECT_EQ(Run(), "OK");
}

TEST_F(ConnectTest, OneThatFailsAtOnceIsNotReportedInline) {
  Start(*SocketAddress::FromPath("no/such/socket"), 1s);
  EXPECT_EQ(Run(), "NOT_FOUND");
}

TEST_F(ConnectTest, ARefusalNamesTheAddress) {
  const SocketAddress address = Bind();
  Start(address, 0s);
  EXPECT_EQ(Run(), "UNAVAILABLE");
  EXPECT_EQ(status_.message(),
            "cannot connect to " + address.ToString() + ": Connection refused");
}

TEST_F(ConnectTest, ATimeoutClosesTheSocket) {
  Start(ListenWithoutAnswering(), 250ms);
  EXPECT_EQ(Run(), "DEADLINE_EXCEEDED");
  EXPECT_EQ(time_.now, At(1250));
}

TEST_F(ConnectTest, SuccessInTheIterationOfTheTimeoutIsOneOutcome) {
  Start(Listen(), 1s);
  AwaitReadable(listener_);
  time_.now += 1s;
  EXPECT_EQ(Run(), "OK");
}

TEST_F(ConnectTest, CancellingOrDestroyingEndsItSilently) {
  const SocketAddress address = ListenWithoutAnswering();
  std::optional<Connector> other(loop_);
  other->Start(address, 1h, [](Outcome) { FAIL(); });
  Start(address, 1h);
  loop_.Post([&] {
    connector_.Cancel();
    other.reset();
  });
  EXPECT_EQ(Run(), "");
  EXPECT_EQ(time_.now, At(1000));
}

TEST_F(ConnectTest, AFailureCallbackMayRetryAndThrow) {
  const SocketAddress address = Bind();
  connector_.Start(address, 0s, [&](Outcome) {
    Start(address, 0s);
    throw std::runtime_error("broken");
  });
  EXPECT_EQ(Run(), "error | UNAVAILABLE");
}

TEST_F(ConnectTest, IsAwaitable) {
  RunToEnd([&]() -> Task<> {
    const SocketAddress address = Listen();
    const Outcome socket = co_await Connect(address, 0s);
    EXPECT_EQ(time_.PeerAddress(socket->get()), address);
    const Outcome cancelled =
        co_await WithTimeout(Connect(ListenWithoutAnswering(), 1h), 1s);
    EXPECT_TRUE(absl::IsDeadlineExceeded(cancelled.status()));
  });
  EXPECT_EQ(time_.now, At(2000));
}

TEST(SocketAddressTest, ParsesAndPrints) {
  EXPECT_EQ(*SocketAddress::FromIp("127.0.0.1", 80),
            SocketAddress::Loopback(80));
  EXPECT_EQ(SocketAddress::FromIp("0::1", 80)->ToString(), "[::1]:80");
  EXPECT_EQ(SocketAddress::FromPath("/run/x")->ToString(), "unix:/run/x");
  EXPECT_FALSE(SocketAddress::FromIp("localhost", 80).ok());
  EXPECT_FALSE(SocketAddress::FromIp({"::1\0x", 5}, 80).ok());
  EXPECT_FALSE(SocketAddress::FromPath(std::string(108, 'x')).ok());
}

}  // namespace
}  // namespace pinwheel
