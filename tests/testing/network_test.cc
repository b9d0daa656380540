// Production streams over the simulated network, and its faults.

#include <list>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pinwheel/net/acceptor.h"
#include "pinwheel/net/dialer.h"
#include "pinwheel/net/stream.h"
#include "pinwheel/testing/seeds.h"
#include "pinwheel/tests/support/sockets.h"

namespace pinwheel {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// Port 7 of a host. All that it owns dies with its loop.
void ServeEcho(SimulatedHost& host, const char* address = ":7") {
  EventLoop& loop = host.NewLoop();
  auto listener = ListeningSocket::Bind(address, {}, host.platform());
  ASSERT_TRUE(listener.ok()) << listener.status();
  loop.Start([&loop, listener = *std::move(listener)]() mutable -> Task<> {
    const Acceptor acceptor(loop, std::move(listener), [&loop](Socket socket) {
      loop.Start([&loop, socket = std::move(socket)]() mutable -> Task<> {
        Stream stream(loop);
        stream.Open(std::move(socket));
        for (auto bytes = co_await stream.Read(); bytes.ok();
             bytes = co_await stream.Read()) {
          stream.Write(*bytes);
        }
        stream.Close();
        (co_await stream.Closed()).IgnoreError();
      });
    });
    co_await std::suspend_always();
  });
}

class Client final : StreamHandler {
 public:
  Client(SimulatedHost& host, const std::string& address,
         const DialOptions& options = {})
      : stream(host.NewLoop(), this), dialer_(stream.loop()) {
    dialer_.Start(address, options, [this](absl::StatusOr<Socket> socket) {
      if (socket.ok()) return stream.Open(*std::move(socket));
      outcome = socket.status();
    });
  }

  Stream stream;
  std::string received;
  int reads = 0;
  std::optional<absl::Status> outcome;

 private:
  size_t OnData(std::string_view bytes) override {
    received += bytes;
    ++reads;
    return bytes.size();
  }
  void OnEnd(std::string_view /*rest*/) override { stream.Close(); }
  void OnClosed(const absl::Status& status) override { outcome = status; }

  Dialer dialer_;
};

std::string Outcome(Simulation& sim, const Client& client) {
  if (!sim.RunUntil([&] { return client.outcome.has_value(); }, 1h)) {
    return "still open";
  }
  return client.outcome->ToString();
}

TEST(SimulatedNetwork, CarriesEveryByteInOrderThroughSmallBuffers) {
  const std::string bytes = test::Pattern(20'000);
  ForEachSeed(50,
              [&](Simulation& sim) {
                SimulatedHost& server = sim.AddHost("server");
                ServeEcho(server);
                Client client(sim.host(), server.Address(7));
                client.stream.Write(bytes);
                client.stream.ShutdownWrite();
                EXPECT_EQ(Outcome(sim, client), "OK");
                EXPECT_TRUE(client.received == bytes);
                server.Kill();
                sim.ExpectNothingLeft();
              },
              {.network = {.buffer_bytes = 1000}});
}

std::set<int> ReadCounts(const NetworkOptions& network) {
  std::set<int> counts;
  const auto scenario = [&](Simulation& sim) {
    ServeEcho(sim.host());
    Client client(sim.host(), "localhost:7");
    client.stream.Write("a short request");
    sim.RunUntilIdle();
    EXPECT_EQ(client.received, "a short request");
    counts.insert(client.reads);
  };
  EXPECT_EQ(FindFailingSeed(30, scenario, {.network = network}), std::nullopt);
  return counts;
}

TEST(SimulatedNetwork, SplitsReadsAndShortensWritesAsAsked) {
  EXPECT_THAT(ReadCounts({.split_read_chance = 0, .short_write_chance = 0}),
              testing::ElementsAre(1));
  EXPECT_GT(ReadCounts({.split_read_chance = 0}).size(), 1);
  EXPECT_GT(ReadCounts({.short_write_chance = 0}).size(), 1);
}

TEST(SimulatedNetwork, RefusesOptionsThatMakeNoSense) {
  Simulation sim;
  for (const NetworkOptions& options :
       {NetworkOptions{.min_delay = 1s, .max_delay = 1ms},
        {.reset_chance = 30},
        {.buffer_bytes = 0}}) {
    EXPECT_THROW(sim.network().SetOptions(options), std::invalid_argument);
  }
}

class NetworkFaults : public testing::Test {
 protected:
  NetworkFaults() { ServeEcho(server_); }

  Client& Connect(const std::string& address, const DialOptions& options = {}) {
    Client& client = clients_.emplace_back(sim_.host(), address, options);
    sim_.RunUntilIdle();
    return client;
  }
  Client& Connect() { return Connect(server_.Address(7)); }

  Simulation sim_;
  SimulatedNetwork& network_ = sim_.network();
  SimulatedHost& server_ = sim_.AddHost("server");
  std::list<Client> clients_;
};

TEST_F(NetworkFaults, ARoundTripTakesTheDelayTwice) {
  network_.SetOptions({.min_delay = 40ms, .max_delay = 40ms});
  Client& client = Connect();
  EXPECT_EQ(sim_.elapsed(), 80ms);
  client.stream.Write("x");
  sim_.RunUntilIdle();
  EXPECT_EQ(client.received, "x");
  EXPECT_EQ(sim_.elapsed(), 160ms);
}

TEST_F(NetworkFaults, AConnectFailsWithItsCause) {
  EXPECT_THAT(Outcome(sim_, Connect(server_.Address(8))), HasSubstr("refused"));
  EXPECT_THAT(Outcome(sim_, Connect("10.9.9.9:7")), HasSubstr("No route"));
  network_.SetOptions({.refuse_chance = 1});
  EXPECT_THAT(Outcome(sim_, Connect()), HasSubstr("refused"));
}

TEST_F(NetworkFaults, EachHostHasItsOwnLoopback) {
  EXPECT_THAT(Outcome(sim_, Connect("localhost:7")), HasSubstr("refused"));
  ServeEcho(server_, "127.0.0.1:9");
  EXPECT_THAT(Outcome(sim_, Connect(server_.Address(9))), HasSubstr("refused"));
  EXPECT_FALSE(
      ListeningSocket::Bind(server_.Address(5), {}, sim_.host().platform())
          .ok());
}

TEST_F(NetworkFaults, APartitionHoldsDataUntilItHeals) {
  Client& client = Connect();
  network_.Partition(sim_.host(), server_);
  client.stream.Write("held");
  sim_.AdvanceTime(5min);
  EXPECT_EQ(client.received, "");
  network_.Heal(server_, sim_.host());
  sim_.AdvanceTime(1h);
  EXPECT_EQ(client.received, "held");
  EXPECT_EQ(client.outcome, std::nullopt);
}

TEST_F(NetworkFaults, ALongPartitionTimesOutWritersAndKeepAlives) {
  const DialOptions no_probes = {.socket = {.keep_alive = kForever}};
  Client& probing = Connect();
  Client& silent = Connect(server_.Address(7), no_probes);
  Client& writing = Connect(server_.Address(7), no_probes);
  network_.Isolate(server_);
  writing.stream.Write("lost");
  EXPECT_THAT(Outcome(sim_, probing), HasSubstr("timed out"));
  EXPECT_THAT(Outcome(sim_, writing), HasSubstr("timed out"));
  EXPECT_EQ(Outcome(sim_, silent), "still open");

  network_.HealAll();
  silent.stream.Write("anyone?");
  EXPECT_THAT(Outcome(sim_, silent), HasSubstr("reset"));
}

TEST_F(NetworkFaults, AConnectAcrossAPartitionTimesOut) {
  network_.Isolate(server_);
  EXPECT_THAT(Outcome(sim_, Connect()), HasSubstr("timed out after 10s"));
  EXPECT_THAT(Outcome(sim_, Connect(server_.Address(7), {.timeout = kForever})),
              HasSubstr("Connection timed out"));
}

TEST_F(NetworkFaults, AResetComesOnDemandOrByChance) {
  const Client& first = Connect();
  network_.ResetConnections(server_, sim_.host());
  EXPECT_THAT(Outcome(sim_, first), HasSubstr("reset"));

  Client& second = Connect();
  network_.SetOptions({.reset_chance = 1});
  second.stream.Write("x");
  EXPECT_THAT(Outcome(sim_, second), HasSubstr("reset"));
}

TEST_F(NetworkFaults, AKilledHostHangsUpAndCanStartAgain) {
  const Client& before = Connect();
  server_.Kill();
  EXPECT_EQ(Outcome(sim_, before), "OK");
  EXPECT_THAT(Outcome(sim_, Connect()), HasSubstr("refused"));

  ServeEcho(server_);
  Client& after = Connect();
  after.stream.Write("again");
  sim_.RunUntilIdle();
  EXPECT_EQ(after.received, "again");
}

TEST_F(NetworkFaults, APausedHostAnswersWhenItResumes) {
  Client& client = Connect();
  server_.Pause(30s);
  client.stream.Write("late");
  sim_.AdvanceTime(29s);
  EXPECT_EQ(client.received, "");
  sim_.AdvanceTime(2s);
  EXPECT_EQ(client.received, "late");
}

TEST_F(NetworkFaults, OpenDescriptorsAreLeftovers) {
  Connect();
  EXPECT_THAT(sim_.Leftovers(),
              testing::IsSupersetOf(
                  {"server: a listener on [::]:7",
                   "host: a connection from 10.0.0.1:32768 to 10.0.0.2:7"}));
}

}  // namespace
}  // namespace pinwheel
