#include "pinwheel/net/udp.h"

#include <cerrno>
#include <functional>
#include <optional>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pinwheel/tests/support/sockets.h"

namespace pinwheel {
namespace {

using test::WaitUntil;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct BatchPlatform : Platform {
  int ReceiveDatagrams(int fd, std::span<DatagramSlot> slots) override {
    const int count = Platform::ReceiveDatagrams(fd, slots);
    largest_receive = std::max(largest_receive, count);
    return count;
  }
  int SendDatagrams(int fd, std::span<const DatagramSlot> slots) override {
    ++sends;
    if (room == 0) return -EAGAIN;
    const int count =
        Platform::SendDatagrams(fd, slots.first(std::min(room, slots.size())));
    room -= std::max(count, 0);
    return count;
  }
  int largest_receive = 0;
  int sends = 0;
  size_t room = SIZE_MAX;
};

struct Station final : DatagramHandler {
  explicit Station(EventLoop& loop, const char* where = "127.0.0.1:0",
                   const UdpOptions& options = {})
      : socket(std::in_place, loop, *this) {
    EXPECT_EQ(socket->Bind(where, options), absl::OkStatus());
    address = socket->address();
  }
  void OnDatagram(std::string_view bytes, const SocketAddress& from) override {
    received.emplace_back(bytes);
    sender = from;
    if (then) then();
  }
  void Send(const Station& to, const std::vector<std::string>& datagrams) {
    for (const std::string& bytes : datagrams) {
      EXPECT_EQ(socket->Send(bytes, to.address), absl::OkStatus());
    }
  }
  void Await(size_t count) const {
    WaitUntil([&] { return received.size() >= count; });
  }

  std::optional<UdpSocket> socket;
  SocketAddress address;
  std::function<void()> then;
  std::vector<std::string> received;
  SocketAddress sender;
};

class UdpTest : public testing::Test {
 protected:
  BatchPlatform platform_;
  test::HandLoop loop_{platform_};
};

TEST_F(UdpTest, CarriesEmptyAndLongestDatagramsOverBothFamilies) {
  for (const char* where : {"127.0.0.1:0", "[::1]:0"}) {
    Station a(loop_, where);
    Station b(loop_, where);
    const std::vector<std::string> sent = {"", test::Pattern(65507), "last"};
    a.Send(b, sent);
    b.Await(3);
    EXPECT_TRUE(b.received == sent);
    EXPECT_EQ(b.sender, a.address);
  }
}

TEST_F(UdpTest, SendsAndReceivesInBatches) {
  Station a(loop_);
  Station b(loop_);
  a.Send(b, std::vector<std::string>(64, "x"));
  b.Await(64);
  EXPECT_EQ(platform_.sends, 2);
  EXPECT_GT(platform_.largest_receive, 1);
}

TEST_F(UdpTest, APauseKeepsTheRestOfTheBatchInOrder) {
  Station a(loop_);
  Station b(loop_);
  b.then = [&] {
    if (b.received.size() == 1) b.socket->PauseReading();
  };
  a.Send(b, {"1", "2", "3"});
  b.Await(1);
  a.Send(b, {"4"});
  loop_.Turn();
  EXPECT_THAT(b.received, ElementsAre("1"));
  b.socket->ResumeReading();
  b.Await(4);
  EXPECT_THAT(b.received, ElementsAre("1", "2", "3", "4"));
}

TEST_F(UdpTest, QueuesUpToALimitWhileTheSystemTakesNothing) {
  Station a(loop_, "127.0.0.1:0", {.max_unsent = 2000});
  Station b(loop_);
  platform_.room = 1;
  const std::string filling = test::Pattern(2000);
  a.Send(b, {"1", "2", filling});
  EXPECT_THAT(a.socket->Send("more", b.address).ToString(),
              HasSubstr("max_unsent"));
  platform_.room = SIZE_MAX;
  b.Await(3);
  EXPECT_THAT(b.received, ElementsAre("1", "2", filling));
}

TEST_F(UdpTest, ABadDatagramCostsOnlyItself) {
  Station a(loop_);
  Station b(loop_);
  EXPECT_THAT(a.socket->Send(test::Pattern(65508), b.address).ToString(),
              HasSubstr("at most 65507"));
  EXPECT_TRUE(a.socket->Send("to no port", SocketAddress::Loopback(0)).ok());
  a.Send(b, {"good"});
  b.Await(1);
  EXPECT_EQ(a.socket->send_failures(), 1);
}

TEST_F(UdpTest, DestroyingASocketSendsItsQueueAndEndsItsBatch) {
  Station a(loop_);
  Station b(loop_);
  b.then = [&] { b.socket.reset(); };
  a.Send(b, {"1", "2"});
  a.socket.reset();
  b.Await(1);
  loop_.Turn();
  EXPECT_THAT(b.received, ElementsAre("1"));
}

}  // namespace
}  // namespace pinwheel
