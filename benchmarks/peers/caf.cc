// The actor workloads on the C++ Actor Framework 0.17, with default settings.
//
//   caf WORKLOAD THREADS
//
// prints the cost of one operation, after checking the workload's checksum.

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "caf/all.hpp"
#include "pinwheel/benchmarks/resident_bytes.h"

namespace {

using caf::actor;
using caf::behavior;
using caf::scoped_actor;
using pinwheel::ResidentBytes;
using Counting = caf::stateful_actor<int64_t>;
using Flush = caf::atom_constant<caf::atom("flush")>;

constexpr auto kDeadline = std::chrono::seconds(30);

constexpr int64_t SumTo(int64_t n) { return n * (n + 1) / 2; }

// Times `start`, until `reports` numbers that add up to `checksum` have come.
template <typename F>
double Time(scoped_actor& main, int64_t operations, int reports,
            int64_t checksum, F start) {
  const auto begin = std::chrono::steady_clock::now();
  start();
  for (; reports > 0; --reports) {
    main->receive([&](int64_t part) { checksum -= part; });
  }
  const std::chrono::duration<double, std::nano> elapsed =
      std::chrono::steady_clock::now() - begin;
  if (checksum != 0) {
    std::fputs("wrong checksum\n", stderr);
    std::_Exit(1);
  }
  return elapsed.count() / operations;
}

// Plain sends both ways: in CAF they cost half as much as a returned value.
behavior Player(Counting* self, const actor& main) {
  const auto partner = std::make_shared<actor>();
  return {[=](int64_t left) {
            self->state += left;
            if (left == 0) return self->send(main, self->state);
            self->send(*partner, left - 1);
          },
          [=](const actor& other) { *partner = other; }};
}

double PingPong(scoped_actor& main) {
  constexpr int64_t kTrips = 500'000;
  const actor ping = main->spawn(Player, actor(main));
  const actor pong = main->spawn(Player, actor(main));
  main->send(ping, pong);
  main->send(pong, ping);
  return Time(main, kTrips, 1, 2 * SumTo(kTrips),
              [&] { main->send(ping, 2 * kTrips); });
}

behavior Counter(Counting* self) {
  return {[=](int64_t value) { self->state += value; },
          [](Flush flush) { return flush; },
          [=](caf::get_atom) { return self->state; }};
}

// Sends a window each time that the last one is acknowledged.
behavior Producer(Counting* self, const actor& counter, int64_t window,
                  int64_t total, const actor& main) {
  return {[=](Flush flush) {
    if (self->state == total) return self->send(main, flush);
    for (int64_t i = 0; i < window; ++i) self->send(counter, ++self->state);
    self->send(counter, flush);
  }};
}

double Produce(scoped_actor& main, int producers, int64_t window) {
  constexpr int64_t kMessages = 3'000'000;
  const int64_t each = kMessages / producers;
  const actor counter = main->spawn(Counter);
  return Time(main, kMessages, 1, producers * SumTo(each), [&] {
    for (int i = 0; i < producers; ++i) {
      main->send(main->spawn(Producer, counter, window, each, actor(main)),
                 Flush::value);
    }
    for (int i = 0; i < producers; ++i) main->receive([](Flush) {});
    main->send(counter, caf::get_atom::value);
  });
}

// A token is the number of hops that it has left. It ends by naming its node.
behavior Node(caf::stateful_actor<actor>* self, int64_t index,
              const actor& main) {
  return {[=](int64_t left) {
            if (left == 0) return self->send(main, index);
            self->send(self->state, left - 1);
          },
          [=](const actor& next) { self->state = next; }};
}

double Ring(scoped_actor& main) {
  constexpr int64_t kNodes = 1000;
  constexpr int kTokens = 100;
  constexpr int64_t kHops = 30'001;
  constexpr int64_t kGap = kNodes / kTokens;
  std::vector<actor> nodes(kNodes);
  for (int64_t i = 0; i < kNodes; ++i) {
    nodes[i] = main->spawn(Node, i, actor(main));
  }
  for (int64_t i = 0; i < kNodes; ++i) {
    main->send(nodes[i], nodes[(i + 1) % kNodes]);
  }
  int64_t checksum = 0;
  for (int64_t i = 0; i < kNodes; i += kGap) checksum += (i + kHops) % kNodes;
  return Time(main, kTokens * kHops, kTokens, checksum, [&] {
    for (int64_t i = 0; i < kNodes; i += kGap) main->send(nodes[i], kHops);
  });
}

behavior Mirror() {
  return {[](int64_t value) { return value; }};
}

void Asker(Counting* self, const actor& mirror, int64_t left,
           const actor& main) {
  if (left == 0) return self->send(main, self->state);
  self->request(mirror, kDeadline, left).then([=](int64_t answer) {
    self->state += answer;
    Asker(self, mirror, left - 1, main);
  });
}

double Ask(scoped_actor& main) {
  constexpr int64_t kAsks = 200'000;
  return Time(main, kAsks, 1, SumTo(kAsks), [&] {
    main->spawn(Asker, main->spawn(Mirror), kAsks, actor(main));
  });
}

struct Subtotal {
  int64_t sum = 0;
  int reports = 0;
};

behavior Branch(caf::stateful_actor<Subtotal>* self, const actor& parent,
                int64_t first, int64_t leaves) {
  if (leaves == 1) {
    self->send(parent, first);
    return {};
  }
  for (int64_t i = 0; i < 10; ++i) {
    self->spawn(Branch, actor(self), first + (i * leaves / 10), leaves / 10);
  }
  return {[=](int64_t part) {
    self->state.sum += part;
    if (++self->state.reports < 10) return;
    self->send(parent, self->state.sum);
    self->quit();
  }};
}

double Skynet(scoped_actor& main) {
  constexpr int64_t kLeaves = 1'000'000;
  constexpr int64_t kActors = 1'111'111;
  return Time(main, kActors, 1, SumTo(kLeaves),
              [&] { main->spawn(Branch, actor(main), int64_t{1}, kLeaves); });
}

behavior Sleeper(Counting* self, int64_t state) {
  self->state = state;
  return {[=](caf::get_atom) { return self->state; }};
}

// Each actor answers once, which shows that it has started. They start in
// waves, so that the messages in flight add nothing to the result.
double Idle(scoped_actor& main) {
  constexpr int64_t kActors = 1'000'000;
  constexpr int kWave = 1000;
  std::vector<actor> actors(kActors);
  const double before = ResidentBytes();
  for (int64_t first = 0; first < kActors; first += kWave) {
    Time(main, kWave, kWave, (first * kWave) + SumTo(kWave - 1), [&] {
      for (int64_t i = first; i < first + kWave; ++i) {
        actors[i] = main->spawn(Sleeper, i);
        main->send(actors[i], caf::get_atom::value);
      }
    });
  }
  return (ResidentBytes() - before) / kActors;
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, double (*)(scoped_actor&)> workloads = {
      {"pingpong", PingPong},
      {"stream", [](scoped_actor& main) { return Produce(main, 1, 1000); }},
      {"fanin", [](scoped_actor& main) { return Produce(main, 100, 100); }},
      {"ring", Ring},
      {"ask", Ask},
      {"skynet", Skynet},
      {"idle", Idle}};
  if (argc != 3 || workloads.count(argv[1]) == 0) {
    std::fputs("usage: caf WORKLOAD THREADS\n", stderr);
    return 2;
  }
  caf::actor_system_config config;
  config.set("scheduler.max-threads", std::stoi(argv[2]));
  caf::actor_system system(config);
  scoped_actor main(system);
  std::printf("%f\n", workloads.at(argv[1])(main));
  std::fflush(stdout);
  std::_Exit(0);  // The system would wait for the actors that are left.
}
