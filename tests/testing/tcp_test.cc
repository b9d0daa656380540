// Each case runs twice, on the kernel's TCP and on the simulated one, so that
// the two cannot drift apart.

#include <netinet/in.h>

#include <cerrno>
#include <memory>
#include <string>
#include <string_view>

#include "gtest/gtest.h"
#include "pinwheel/loop/descriptor.h"
#include "pinwheel/testing/simulation.h"
#include "pinwheel/tests/support/sockets.h"

namespace pinwheel {
namespace {

constexpr unsigned kAll = kReadable | kWritable | kHangup;

class TcpTest : public testing::TestWithParam<bool> {
 protected:
  static bool simulated() { return GetParam(); }

  Descriptor NewSocket(int family = AF_INET) {
    return Descriptor(os_.Socket(family, SOCK_STREAM), os_);
  }

  Descriptor Listen() {
    Descriptor listener = NewSocket();
    EXPECT_EQ(os_.Bind(listener.get(), SocketAddress::Loopback(0)), 0);
    EXPECT_EQ(os_.Listen(listener.get(), 16), 0);
    return listener;
  }

  Descriptor BeginConnect(const Descriptor& target) {
    Descriptor socket = NewSocket();
    EXPECT_EQ(os_.Connect(socket.get(), os_.LocalAddress(target.get())),
              -EINPROGRESS);
    return socket;
  }

  void Connect() {
    const Descriptor listener = Listen();
    client_ = BeginConnect(listener);
    Await(listener, kReadable);
    server_ = Descriptor(os_.Accept(listener.get()), os_);
    Await(client_, kWritable);
  }

  unsigned Readiness(const Descriptor& socket) {
    const std::unique_ptr<Selector> selector = os_.NewSelector();
    EXPECT_EQ(selector->Add(socket.get(), kReadable | kWritable, 1), 0);
    const auto events = selector->Poll(Duration::zero());
    return events.empty() ? 0 : events[0].events;
  }

  void Await(const Descriptor& socket, unsigned event) {
    const auto ready = [&] { return (Readiness(socket) & event) != 0; };
    if (!simulated()) return test::WaitUntil(ready);
    ASSERT_TRUE(sim_.RunUntil(ready));
  }

  ssize_t Write(const Descriptor& socket, std::string_view bytes) {
    const iovec piece = {const_cast<char*>(bytes.data()), bytes.size()};
    return os_.Write(socket.get(), {&piece, 1});
  }

  ssize_t Read(const Descriptor& socket) {
    return os_.Read(socket.get(), buffer_);
  }

  void CloseWithReset(Descriptor socket) {
    const linger at_once = {.l_onoff = 1, .l_linger = 0};
    os_.SetOption(socket.get(), SOL_SOCKET, SO_LINGER, &at_once,
                  sizeof(at_once));
  }

  Simulation sim_{
      1, {.network = {.split_read_chance = 0, .short_write_chance = 0}}};
  Platform& os_ = simulated() ? sim_.host().platform() : Platform::System();
  Descriptor client_;
  Descriptor server_;
  char buffer_[1 << 16];
};

INSTANTIATE_TEST_SUITE_P(, TcpTest, testing::Bool(), [](const auto& info) {
  return info.param ? "Simulated" : "Kernel";
});

TEST_P(TcpTest, AnIdleConnectionIsWritableAndKnowsBothEnds) {
  Connect();
  EXPECT_EQ(Readiness(client_), kWritable);
  EXPECT_EQ(Read(client_), -EAGAIN);
  EXPECT_EQ(os_.TakeError(client_.get()), 0);
  EXPECT_EQ(os_.LocalAddress(client_.get()), os_.PeerAddress(server_.get()));
  EXPECT_EQ(os_.PeerAddress(client_.get()), os_.LocalAddress(server_.get()));
}

TEST_P(TcpTest, APortWithNoListenerRefuses) {
  const Descriptor bound = NewSocket();
  ASSERT_EQ(os_.Bind(bound.get(), SocketAddress::Loopback(0)), 0);
  const Descriptor socket = BeginConnect(bound);
  Await(socket, kWritable);
  EXPECT_EQ(Readiness(socket), kAll);
  EXPECT_EQ(os_.TakeError(socket.get()), -ECONNREFUSED);
  EXPECT_EQ(os_.TakeError(socket.get()), 0);
}

TEST_P(TcpTest, APortHasOneListener) {
  const Descriptor listener = Listen();
  EXPECT_EQ(os_.Accept(listener.get()), -EAGAIN);
  EXPECT_EQ(os_.Bind(NewSocket().get(), os_.LocalAddress(listener.get())),
            -EADDRINUSE);
}

TEST_P(TcpTest, AHalfClosedConnectionStillCarriesTheReply) {
  Connect();
  ASSERT_EQ(os_.Shutdown(client_.get(), SHUT_WR), 0);
  EXPECT_EQ(Write(client_, "late"), -EPIPE);
  Await(server_, kReadable);
  EXPECT_EQ(Readiness(server_), kReadable | kWritable);
  EXPECT_EQ(Read(server_), 0);

  EXPECT_EQ(Write(server_, "reply"), 5);
  server_ = {};
  Await(client_, kHangup);
  EXPECT_EQ(Read(client_), 5);
  EXPECT_EQ(Read(client_), 0);
  EXPECT_EQ(os_.TakeError(client_.get()), 0);
}

TEST_P(TcpTest, AWriteToAClosedPeerSucceedsOnce) {
  Connect();
  server_ = {};
  Await(client_, kReadable);
  EXPECT_EQ(Write(client_, "x"), 1);
  Await(client_, kHangup);
  EXPECT_EQ(Read(client_), 0);
  EXPECT_EQ(Write(client_, "x"), -EPIPE);
}

TEST_P(TcpTest, ClosingWithUnreadInputResets) {
  Connect();
  Write(client_, "unread");
  Await(server_, kReadable);
  server_ = {};
  Await(client_, kHangup);
  EXPECT_EQ(Write(client_, "x"), -ECONNRESET);
  EXPECT_EQ(Write(client_, "x"), -EPIPE);
  EXPECT_EQ(os_.Shutdown(client_.get(), SHUT_WR), -ENOTCONN);
  EXPECT_EQ(os_.PeerAddress(client_.get()).family(), AF_UNSPEC);
}

TEST_P(TcpTest, DataThatCameBeforeAResetCanBeRead) {
  Connect();
  Write(server_, "last");
  Await(client_, kReadable);
  CloseWithReset(std::move(server_));
  Await(client_, kHangup);
  EXPECT_EQ(Readiness(client_), kAll);
  EXPECT_EQ(Read(client_), 4);
  EXPECT_EQ(Read(client_), -ECONNRESET);
  EXPECT_EQ(Read(client_), 0);
}

TEST_P(TcpTest, ClosingAListenerResetsWhatItHasNotAccepted) {
  Descriptor listener = Listen();
  const Descriptor socket = BeginConnect(listener);
  Await(socket, kWritable);
  Await(listener, kReadable);
  listener = {};
  Await(socket, kHangup);
  EXPECT_EQ(Read(socket), -ECONNRESET);
}

TEST_P(TcpTest, APeerThatDoesNotReadHoldsTheWriterBack) {
  Connect();
  const std::string block(sizeof(buffer_), 'x');
  ssize_t unread = 0;
  ssize_t result = 0;
  while ((result = Write(client_, block)) > 0) {
    unread += result;
    sim_.RunUntilIdle();
  }
  EXPECT_EQ(result, -EAGAIN);
  EXPECT_GT(os_.UnacknowledgedBytes(client_.get()), 0);

  while (unread > 0) {
    Await(server_, kReadable);
    result = Read(server_);
    ASSERT_GT(result, 0);
    unread -= result;
  }
  EXPECT_EQ(unread, 0);
  Await(client_, kWritable);
}

}  // namespace
}  // namespace pinwheel
