// What a round trip between two cores costs with no framework at all: two
// pinned threads bounce a value through two cache lines. Prints nanoseconds.

#include <sched.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "pinwheel/benchmarks/peers/system_calls.h"

namespace {

using pinwheel::peers::Check;

constexpr uint64_t kRoundTrips = 2'000'000;

// Two lines apart, because processors fetch lines in pairs.
struct alignas(128) Line {
  void Await(uint64_t expected) const {
    while (value.load(std::memory_order_acquire) != expected) {
    }
  }
  void Set(uint64_t next) { value.store(next, std::memory_order_release); }

  std::atomic<uint64_t> value = 0;
};

// Moves the calling thread to the nth of the `allowed` CPUs.
void Pin(const cpu_set_t& allowed, int nth) {
  cpu_set_t chosen = {};
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed) && nth-- == 0) CPU_SET(cpu, &chosen);
  }
  Check(sched_setaffinity(0, sizeof chosen, &chosen), "sched_setaffinity");
}

}  // namespace

int main() {
  cpu_set_t allowed;
  Check(sched_getaffinity(0, sizeof allowed, &allowed), "sched_getaffinity");
  Line ping;
  Line pong;
  const std::jthread partner([&] {
    Pin(allowed, 1);
    for (uint64_t trip = 1; trip <= kRoundTrips; ++trip) {
      ping.Await(trip);
      pong.Set(trip);
    }
  });
  Pin(allowed, 0);
  const auto start = std::chrono::steady_clock::now();
  for (uint64_t trip = 1; trip <= kRoundTrips; ++trip) {
    ping.Set(trip);
    pong.Await(trip);
  }
  const std::chrono::duration<double, std::nano> elapsed =
      std::chrono::steady_clock::now() - start;
  std::printf("%f\n", elapsed.count() / kRoundTrips);
}
