// The runtime under load: latency at a fixed rate, many loops, and bursts.

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <random>
#include <semaphore>
#include <utility>
#include <vector>

#include "benchmarks/features/harness.h"
#include "pinwheel/benchmarks/resident_bytes.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/when.h"

namespace pinwheel::bench {
namespace {

using benchmark::State;
using Seconds = std::chrono::duration<double>;
using Microseconds = std::chrono::duration<double, std::micro>;

constexpr double kMebibyte = 1 << 20;

TimePoint Now() { return std::chrono::steady_clock::now(); }

Seconds ThreadCpuTime() {
  timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return Seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

struct Job {
  TimePoint due;
};
struct Record {
  std::vector<Duration> delays;
  Seconds cpu_time;
};
struct TakeRecord {
  using Reply = Record;
};
struct Service : Protocol<Job, TakeRecord> {};

// Works for a microsecond on each job.
class Server : public Actor<Service> {
 public:
  // Touches the memory now, so that no job waits for a page fault.
  explicit Server(size_t jobs) : delays_(jobs) { delays_.clear(); }

  void On(Job job) {
    const TimePoint start = Now();
    delays_.push_back(start - job.due);
    while (Now() - start < std::chrono::microseconds(1)) {
    }
  }
  Record On(TakeRecord /*take*/) {
    return {std::move(delays_), ThreadCpuTime() - cpu_time_at_start_};
  }

 private:
  std::vector<Duration> delays_;
  const Seconds cpu_time_at_start_ = ThreadCpuTime();
};

// Offers jobs to a server on the other loop at random times, whether or not it
// keeps up. A delay counts from when its job was due, not from when it was
// sent.
Task<Record> Offer(Driver& driver, size_t jobs, double per_second) {
  const Ref<Service> server = driver.Spawn<Server>({.loop = 1}, jobs);
  co_await Sleep(std::chrono::milliseconds(20));
  std::mt19937_64 random(1);
  std::exponential_distribution<double> gap(per_second);
  TimePoint due = Now();
  for (size_t sent = 0; sent < jobs; co_await Yield()) {
    for (const TimePoint now = Now(); due <= now && sent < jobs; ++sent) {
      server.Send(Job{due});
      due += std::chrono::round<Duration>(Seconds(gap(random)));
    }
  }
  absl::StatusOr<Record> record = co_await server.Ask(TakeRecord{}, kForever);
  Check(record.status());
  co_return *std::move(record);
}

// The load is in thousandths of what the server can do.
void Latency(State& state) {
  constexpr size_t kJobsToFindCapacity = 200'000;
  constexpr double kSeconds = 3;
  RunInActor(2, [&](Driver& driver) -> Task<> {
    const Record flat_out = co_await Offer(driver, kJobsToFindCapacity, 1e9);
    const double capacity =
        kJobsToFindCapacity / Seconds(flat_out.delays.back()).count();
    const double rate = capacity * state.range(0) / 1000;
    for ([[maybe_unused]] auto once : state) {
      auto [delays, cpu_time] = co_await Offer(driver, rate * kSeconds, rate);
      std::ranges::sort(delays);
      for (const auto& [name, share] :
           {std::pair{"p50_us", 0.5}, {"p99_us", 0.99}, {"p99.9_us", 0.999}}) {
        state.counters[name] =
            Microseconds(delays[share * delays.size()]).count();
      }
      state.counters["cpu_percent"] = 100 * cpu_time.count() / kSeconds;
      state.counters["jobs_per_second"] = rate;
    }
  });
}
BENCHMARK(Latency)
    ->ArgName("permille")
    ->ArgsProduct({{1, 10, 100, 500, 900}})
    ->Iterations(1);

struct Spray {
  using Reply = void;
  const std::vector<Ref<Sink>>* sinks;
};

class Sprayer : public Actor<Protocol<Spray>> {
 public:
  static constexpr int kMessages = 6400;

  void On(Spray spray) {
    for (int sent = 0; sent < kMessages; sent += spray.sinks->size()) {
      for (const Ref<Sink> sink : *spray.sinks) sink.Send(Ping{});
    }
  }
};

// Every loop sends to every loop. The peak of memory is the process's, so it
// is right only if nothing else has run there.
void AllToAll(State& state) {
  const int loops = static_cast<int>(state.range(0));
  RunInActor(loops, [&](Driver& driver) -> Task<> {
    const std::vector<Ref<Sink>> sinks = co_await SpawnSinks(driver, loops);
    std::vector<Recipient<Spray>> sprayers(loops);
    for (int loop = 0; loop < loops; ++loop) {
      sprayers[loop] = driver.Spawn<Sprayer>({.loop = loop});
    }
    for ([[maybe_unused]] auto iteration : state) {
      std::vector<AskAwaiter<Spray>> asks;
      asks.reserve(loops);
      for (const Recipient<Spray> sprayer : sprayers) {
        asks.push_back(sprayer.Ask(Spray{&sinks}, kForever));
      }
      for (const absl::Status& reply : co_await WhenAll(std::move(asks))) {
        Check(reply);
      }
      co_await SyncLoops(driver, sinks);
    }
    rusage usage = {};
    getrusage(RUSAGE_SELF, &usage);
    state.counters["peak_MiB"] = usage.ru_maxrss / 1024.0;
    ReportOperations(state, int64_t{loops} * Sprayer::kMessages);
  });
}
BENCHMARK(AllToAll)
    ->ArgName("loops")
    ->ArgsProduct({{2, 8, 64, 256}})
    ->UseRealTime();

// Five million messages wait at once, and are then handled. It must be the
// first benchmark of its process.
void MemoryAfterBurst(State& state) {
  const int loops = static_cast<int>(state.range(0));
  RunInActor(loops, [&](Driver& driver) -> Task<> {
    const Ref<Sink> sink = driver.Spawn<SinkActor>({.loop = loops - 1});
    const double before = ResidentBytes();
    for ([[maybe_unused]] auto once : state) {
      std::binary_semaphore sent(0);
      if (loops > 1) driver.runtime().loop(1).Execute([&] { sent.acquire(); });
      for (int i = 0; i < 5'000'000; ++i) sink.Send(Ping{});
      state.counters["peak_MiB"] = (ResidentBytes() - before) / kMebibyte;
      sent.release();
      Check(co_await sink.Ask(Sync{}, kForever));
      co_await Sleep(std::chrono::milliseconds(100));
      state.counters["after_MiB"] = (ResidentBytes() - before) / kMebibyte;
    }
  });
}
BENCHMARK(MemoryAfterBurst)->ArgName("loops")->DenseRange(1, 2)->Iterations(1);

}  // namespace
}  // namespace pinwheel::bench
