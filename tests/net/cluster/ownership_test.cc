// Clusters in the simulator, over many seeds and with the store in memory.

#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pinwheel/examples/counters/counters.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/testing/seeds.h"
#include "pinwheel/tests/net/cluster/machine.h"
#include "pinwheel/tests/net/cluster/support.h"

namespace pinwheel::test {
namespace {

using namespace std::chrono_literals;
using counters::Load;

Duration UpTo(Simulation& sim, Duration longest) {
  return Duration(sim.Random(longest.count()));
}

// Three nodes that each host the counters and run clients of them.
class Chaos {
 public:
  explicit Chaos(Simulation& sim) : sim_(sim) {
    for (const char* name : {"a", "b", "c"}) {
      Start(machines_.emplace_back(sim, name));
    }
  }

  void Strike() {
    Machine& machine = machines_[sim_.Random(3)];
    const Machine& other = machines_[sim_.Random(3)];
    switch (sim_.Random(9)) {
      case 0:
        machine.Kill();
        return Start(machine);
      case 1:
        // It cannot always finish in time, with the faults that are in force.
        machine.Leave().IgnoreError();
        return Start(machine);
      case 2:
        return machine.host.Pause(UpTo(sim_, 2 * Machine::kLease));
      case 3:
        if (&machine != &other)
          sim_.network().Partition(machine.host, other.host);
        return;
      case 4:
        return sim_.network().ResetConnections(machine.host, other.host);
      case 5:
        machine.faults->unreachable = true;
        return;
      case 6:
        machine.faults->doubtful_percent = 30;
        machine.faults->delay = UpTo(sim_, 100ms);
        return;
      case 7:
        return store_.Compact();
      default:
        return Heal();
    }
  }

  void Heal() {
    sim_.network().HealAll();
    for (Machine& machine : machines_) Mend(machine);
  }

  void Audit() {
    // Pauses end, and writes that were delayed arrive.
    sim_.AdvanceTime(2 * Machine::kLease);
    const TimePoint healed = sim_.Now();
    ASSERT_TRUE(sim_.RunUntil([&] { return load_.ServedSince(healed); }));
    load_.Finish();
    // A node that has just joined has loaded all of its state from the store.
    for (Machine& machine : machines_) {
      EXPECT_EQ(machine.Leave(), absl::OkStatus());
    }
    const auto counters = counters::Host(machines_[0].Join(store_));
    EXPECT_EQ(load_.Audit(counters), absl::OkStatus());
  }

 private:
  static void Mend(Machine& machine) {
    machine.faults->unreachable = false;
    machine.faults->doubtful_percent = 0;
    machine.faults->delay = 1ms;
  }

  void Start(Machine& machine) {
    Mend(machine);
    const auto counters =
        counters::Host(machine.Join(store_), {.idle_timeout = 500ms});
    load_.StartClients(*machine.runtime, counters);
  }

  Simulation& sim_;
  MemoryStore store_;
  Load load_{{.keys = 5,
              .clients = 2,
              .read_percent = 30,
              .pause = 250ms,
              .timeout = 5s}};
  std::deque<Machine> machines_;
};

TEST(Ownership, DurableCountersAreLinearizableWhateverFails) {
  ForEachSeed(60, [](Simulation& sim) {
    Chaos chaos(sim);
    for (int fault = 0; fault < 8; ++fault) {
      sim.AdvanceTime(UpTo(sim, Machine::kLease));
      chaos.Strike();
    }
    chaos.Heal();
    chaos.Audit();
  });
}

struct Steps : Protocol<Step> {};

// What the actors for one key have seen, on whichever nodes.
struct Trail {
  std::map<uint32_t, uint32_t> next_from;
  int running = 0;
  int64_t token = 0;
  int owners = 0;
};
using Trails = std::map<std::string, Trail>;

class StepActor : public Actor<Steps> {
 public:
  StepActor(const std::string& key, const Ownership& ownership, Trails* trails)
      : trail_((*trails)[key]) {
    EXPECT_EQ(++trail_.running, 1) << key;
    EXPECT_GE(ownership.fencing_token(), trail_.token) << key;
    trail_.owners += ownership.fencing_token() != trail_.token ? 1 : 0;
    trail_.token = ownership.fencing_token();
  }
  ~StepActor() { --trail_.running; }

  Task<> On(Step step) {
    co_await Sleep(Duration(loop().Random() % 3'000'000));
    EXPECT_EQ(step.number(), trail_.next_from[step.sender()]++);
  }

 private:
  Trail& trail_;
};

class Stepper : public Actor<> {
 public:
  Stepper(Keyed<Steps> steps, uint32_t sender, Trails* sent) {
    Every(10ms, [=, this] {
      const std::string key = Load::Key(static_cast<int>(loop().Random() % 4));
      Step step;
      step.set_sender(sender);
      step.set_number((*sent)[key].next_from[sender]++);
      steps[key].Send(step);
    });
  }
};

TEST(Ownership, JoinsAndLeavesLoseNoMessageAndKeepEachSendersOrder) {
  int moves = 0;
  ForEachSeed(60, [&](Simulation& sim) {
    const MemoryStore store;
    Trails sent;
    Trails seen;
    std::deque<Machine> machines;
    uint32_t senders = 0;
    AnyRef steppers[3];
    const auto start = [&](int number) {
      Machine& machine = machines[number];
      machine.faults->delay = UpTo(sim, 30ms);
      const auto steps = machine.Join(store).Host<StepActor>(
          "steps", {.idle_timeout = 60ms}, &seen);
      steppers[number] =
          machine.runtime->Spawn<Stepper>(steps.value(), ++senders, &sent);
    };
    for (const char* name : {"a", "b", "c"}) {
      machines.emplace_back(sim, name);
      start(static_cast<int>(machines.size()) - 1);
    }
    for (int round = 0; round < 3; ++round) {
      sim.AdvanceTime(UpTo(sim, 200ms));
      const int number = static_cast<int>(sim.Random(3));
      ASSERT_EQ(machines[number].Leave(), absl::OkStatus());
      sim.AdvanceTime(UpTo(sim, 100ms));
      start(number);
    }
    for (const AnyRef stepper : steppers) stepper.Stop();
    sim.AdvanceTime(2s);
    for (const auto& [key, trail] : sent) {
      EXPECT_EQ(seen[key].next_from, trail.next_from) << key;
      moves += seen[key].owners - 1;
    }
    machines.clear();
    sim.ExpectNothingLeft();
  });
  EXPECT_GT(moves, 0);
}

TEST(History, TheAuditFindsEachKindOfFault) {
  const auto at = [](int second) { return TimePoint(second * 1s); };
  const counters::History history = {
      {"k", 1, at(0), at(1), 1},
      {"k", 2, at(2), at(3), absl::UnavailableError("")},
      {"k", 3, at(2), at(3), absl::AbortedError("")}};
  const auto verify = [&](std::vector<uint64_t> ledger,
                          std::vector<counters::Operation> more = {}) {
    more.insert(more.end(), history.begin(), history.end());
    return std::string(Verify(more, {{"k", std::move(ledger)}}).message());
  };
  using ::testing::HasSubstr;
  EXPECT_EQ(verify({1}), "");
  EXPECT_EQ(verify({1, 2}), "");
  EXPECT_THAT(verify({2}), HasSubstr("lost"));
  EXPECT_THAT(verify({1, 2, 2}), HasSubstr("twice"));
  EXPECT_THAT(verify({1, 3}), HasSubstr("refused and applied"));
  EXPECT_THAT(verify({1, 9}), HasSubstr("never sent"));
  EXPECT_THAT(verify({2, 1}), HasSubstr("wrong total"));
  EXPECT_THAT(verify({1}, {{"k", 0, at(4), at(5), 0}}), HasSubstr("stale"));
  EXPECT_THAT(verify({1, 2}, {{"k", 0, at(0), at(1), 2}}),
              HasSubstr("before it was sent"));
}

}  // namespace
}  // namespace pinwheel::test
