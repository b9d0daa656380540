// A TCP service and its clients on two hosts, through overload, shutdown and
// faults of the network.

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/net/client.h"
#include "pinwheel/net/listener.h"
#include "pinwheel/tests/testing/scenarios/support.h"

namespace pinwheel::scenario {
namespace {

using namespace std::chrono_literals;

constexpr int kCallers = 2;
constexpr int kLines = 5;

struct Tally {
  int served = 0;
  int answered = 0;
  int closed_in_order = 0;
};

struct Lookup {
  using Reply = std::string;
  std::string line;
};
struct Backend : Protocol<Lookup> {};

class BackendActor : public Actor<Backend> {
 public:
  explicit BackendActor(Duration time) : time_(time) {}

  Task<std::string> On(Lookup lookup) {
    co_await Sleep(time_);
    co_return lookup.line + "!";
  }

 private:
  const Duration time_;
};

// Takes one line at a time, or overlaps them.
class Gateway : public Connection<LineCodec> {
 public:
  Gateway(Tally* tally, Ref<Backend> backend, bool overlaps)
      : tally_(*tally), backend_(backend), overlaps_(overlaps) {}

  Task<absl::Status> OnFrame(std::string_view line) {
    ++tally_.served;
    if (!overlaps_) co_return co_await Serve(std::string(line));
    Start([this, line = std::string(line)] { return Serve(line); });
    co_return absl::OkStatus();
  }

 private:
  Task<absl::Status> Serve(std::string line) {
    co_return WriteFrame(
        co_await OrReturn(co_await backend_.Ask(Lookup{std::move(line)})));
  }

  Tally& tally_;
  const Ref<Backend> backend_;
  const bool overlaps_;
};

class Caller : public Connection<LineCodec> {
 public:
  explicit Caller(Tally* tally) : tally_(*tally) {
    for (int i = 0; i < kLines; ++i) stream().Write(absl::StrCat(i, "\n"));
    stream().ShutdownWrite();
  }

  void OnFrame(std::string_view line) {
    // A killed peer's last line may be cut short.
    EXPECT_TRUE(absl::StrCat(next_++, "!").starts_with(line)) << line;
    ++tally_.answered;
  }
  void OnClosed(const absl::Status& status) {
    tally_.closed_in_order += status.ok() ? 1 : 0;
  }

 private:
  Tally& tally_;
  int next_ = 0;
};

struct Service {
  explicit Service(Simulation& sim)
      : host(sim.AddHost("server")),
        server(host.Configure({.loops = 2, .mailbox_limit = 1})),
        client(sim.host().Configure({.loops = 1})) {
    const Ref<Backend> backend = server.Spawn<BackendActor>(AMoment(sim));
    EXPECT_TRUE(
        Listen<Gateway>(server, ":80", {}, &tally, backend, OneIn(sim, 2))
            .ok());
    for (int i = 0; i < kCallers; ++i) {
      client.Spawn<Client<Caller>>(host.Address(80), ClientOptions(), &tally);
    }
  }

  // Both runs end, and leave no socket or timer.
  void Finish(Simulation& sim) {
    const absl::Status calls = client.Wait();
    EXPECT_EQ(calls.ok(), tally.closed_in_order == kCallers) << calls;
    server.Shutdown();
    EXPECT_EQ(server.Wait(), absl::OkStatus());
    sim.ExpectNothingLeft();
  }

  Tally tally;
  SimulatedHost& host;
  Runtime server;
  Runtime client;
};

TEST(Service, AShutdownAnswersEveryRequestThatItHasTaken) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Service service(sim);
    const bool early = !OneIn(sim, 3);
    if (early) {
      sim.AdvanceTime(100us * sim.Random(150));
      service.server.Shutdown();
    }
    service.Finish(sim);
    EXPECT_EQ(service.tally.answered, service.tally.served);
    if (early) return;
    EXPECT_EQ(service.tally.answered, kCallers * kLines);
    EXPECT_EQ(service.tally.closed_in_order, kCallers);
  });
}

TEST(Service, NoFaultGarblesAReplyOrLeavesAnythingBehind) {
  ForEachSeed(kSeeds, [](Simulation& sim) {
    Service service(sim);
    sim.AdvanceTime(100us * sim.Random(100));
    switch (sim.Random(4)) {
      case 0:
        service.host.Kill();
        break;
      case 1:
        sim.network().ResetConnections(sim.host(), service.host);
        break;
      case 2:
        sim.network().SetOptions({.reset_chance = 0.2});
        break;
      default:
        sim.network().Isolate(service.host);
        sim.AdvanceTime(OneOf<Duration>(sim, {1s, 1h}));
        sim.network().HealAll();
    }
    service.Finish(sim);
    EXPECT_LE(service.tally.answered, service.tally.served);
  });
}

}  // namespace
}  // namespace pinwheel::scenario
