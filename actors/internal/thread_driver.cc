#include "pinwheel/actors/internal/thread_driver.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <string>

#include "absl/time/time.h"
#include "pinwheel/loop/internal/cpus.h"
#include "pinwheel/loop/log.h"

namespace pinwheel::internal {
namespace {

// A futex, because no condition variable may be used in a signal handler.
constinit std::atomic<uint32_t> changes = 0;

void PinTo(int cpu) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  CPU_SET(cpu, &mask);
  if (sched_setaffinity(0, sizeof(mask), &mask) == 0) return;
  Log(Severity::kWarning, "cannot pin a loop to CPU " + std::to_string(cpu));
}

}  // namespace

ThreadDriver::ThreadDriver(bool pin_threads) {
  if (pin_threads) cpus_ = AllowedCpus();
}

void ThreadDriver::Notify() {
  const int saved = errno;
  ++changes;
  syscall(SYS_futex, &changes, FUTEX_WAKE_PRIVATE, INT_MAX);
  errno = saved;
}

void ThreadDriver::Start(EventLoop& loop, int index) {
  const int cpu = cpus_.empty() ? -1 : cpus_[index % cpus_.size()];
  std::thread& thread = threads_[&loop];
  thread = std::thread([&loop, index, cpu] {
    pthread_setname_np(pthread_self(),
                       ("pinwheel-" + std::to_string(index)).c_str());
    if (cpu >= 0) PinTo(cpu);
    loop.Run();
  });
}

bool ThreadDriver::RunUntil(absl::FunctionRef<bool()> done, Duration limit) {
  Platform& system = Platform::System();
  const TimePoint deadline = Later(system.Now(), limit);
  while (true) {
    const uint32_t seen = changes;
    if (done()) return true;
    const Duration left = deadline - system.Now();
    if (left <= Duration::zero()) return false;
    const timespec timeout = absl::ToTimespec(absl::FromChrono(left));
    syscall(SYS_futex, &changes, FUTEX_WAIT_PRIVATE, seen, &timeout);
  }
}

void ThreadDriver::Join(EventLoop& loop) {
  if (std::thread& thread = threads_[&loop]; thread.joinable()) thread.join();
}

void ThreadDriver::Detach() {
  for (auto& [loop, thread] : threads_) {
    if (thread.joinable()) thread.detach();
  }
}

}  // namespace pinwheel::internal
