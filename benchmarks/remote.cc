// Asks between two processes: 10,000 tasks each keep one in flight, with a
// deadline. The program starts itself again, with --mirror, as the other node.

#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>
#include <utility>

#include "benchmark/benchmark.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/benchmarks/remote.pb.h"
#include "pinwheel/examples/counters/processes.h"
#include "pinwheel/net/cluster/node.h"

namespace {

using pinwheel::Node;
using pinwheel::Ref;
using pinwheel::Task;
using remote::Ping;

constexpr int64_t kInFlight = 10'000;
constexpr int64_t kAsksEach = 100;
constexpr auto kDeadline = std::chrono::seconds(30);

struct Mirror : pinwheel::Protocol<Ping> {};

class MirrorActor : public pinwheel::Actor<Mirror> {
 public:
  Ping::Reply On(const Ping& ping) const {
    Ping::Reply reply;
    reply.set_value(ping.value());
    return reply;
  }
};

struct Run {
  using Reply = int64_t;
};

class Asker : public pinwheel::Actor<pinwheel::Protocol<Run>> {
 public:
  explicit Asker(Ref<Mirror> mirror) : mirror_(mirror) {}

  void On(Run /*run*/, pinwheel::Responder<int64_t> responder) {
    responder_ = std::move(responder);
    for (int64_t i = 0; i < kInFlight; ++i) Start([this] { return AskAll(); });
  }

 private:
  Task<absl::Status> AskAll() {
    for (int64_t left = kAsksEach; left > 0; --left) {
      Ping ping;
      ping.set_value(left);
      const auto reply = co_await mirror_.Ask(std::move(ping), kDeadline);
      if (!reply.ok()) co_return reply.status();
      sum_ += reply->value();
    }
    if (++finished_ == kInFlight) responder_.Reply(sum_);
    co_return absl::OkStatus();
  }

  Ref<Mirror> mirror_;
  pinwheel::Responder<int64_t> responder_;
  int64_t sum_ = 0;
  int64_t finished_ = 0;
};

int ServeMirror() {
  pinwheel::Runtime runtime({.loops = 1});
  const Node node = Node::Start(runtime).value();
  if (!node.Publish("mirror", runtime.Spawn<MirrorActor>()).ok()) return 1;
  std::cout << node.address() << '\n' << std::flush;
  return runtime.Run().ok() ? 0 : 1;
}

void Remote(benchmark::State& state) {
  counters::Process server({"/proc/self/exe", "--mirror"});
  pinwheel::Runtime runtime({.loops = 1});
  const Node node = Node::Start(runtime).value();
  const auto asker = runtime.Spawn<Asker>(
      node.BlockingLookup<Mirror>(server.ReadLine(), "mirror").value());
  for ([[maybe_unused]] auto iteration : state) {
    const auto start = std::chrono::steady_clock::now();
    const auto sum = asker.BlockingAsk(Run{}, std::chrono::minutes(10));
    const pinwheel::Duration time = std::chrono::steady_clock::now() - start;
    if (sum.value_or(0) != kInFlight * kAsksEach * (kAsksEach + 1) / 2) {
      state.SkipWithError("the checksum is wrong");
      return;
    }
    state.counters["value"] =
        static_cast<double>(time.count()) / (kInFlight * kAsksEach);
  }
}
BENCHMARK(Remote)->Name("remote")->Arg(1)->Iterations(1)->UseRealTime();

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && argv[1] == std::string_view("--mirror"))
    return ServeMirror();
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::RunSpecifiedBenchmarks();
}
