#include "pinwheel/examples/job_queue/job_queue.h"

#include <chrono>
#include <limits>
#include <stdexcept>
#include <thread>
#include <utility>

#include "pinwheel/actors/patterns/router.h"
#include "pinwheel/loop/blocking.h"
#include "pinwheel/loop/sleep.h"

namespace workers {

using pinwheel::Task;
using std::chrono::milliseconds;

struct Attempt {
  using Reply = uint64_t;
  Job job;
};
struct Worker : pinwheel::Protocol<Attempt> {};

namespace {

// Stands for a library call that blocks.
uint64_t SlowlySquare(uint64_t number) {
  std::this_thread::sleep_for(milliseconds(1));
  return number * number;
}

class WorkerActor : public pinwheel::Actor<Worker> {
 public:
  explicit WorkerActor(int crash_percent) : crash_percent_(crash_percent) {}

  // A crash fails this attempt alone. The worker restarts, and keeps its mail.
  Task<absl::StatusOr<uint64_t>> On(Attempt attempt) {
    if (std::cmp_less(loop().Random() % 100, crash_percent_)) {
      throw std::runtime_error("a simulated crash");
    }
    co_return co_await pinwheel::RunBlocking(
        [id = attempt.job.id] { return SlowlySquare(id); });
  }

 private:
  const int crash_percent_;
};

}  // namespace

JobQueueActor::JobQueueActor(QueueOptions options,
                             pinwheel::Recipient<Outcome> outcomes)
    : options_(options), outcomes_(outcomes) {
  pinwheel::PoolOptions pool = {.workers =
                                    static_cast<size_t>(options.workers)};
  // Crashes are routine here, so the pool never gives up and barely backs off.
  pool.supervision.max_restarts = std::numeric_limits<int>::max();
  pool.supervision.min_backoff = milliseconds(1);
  pool.supervision.max_backoff = milliseconds(4);
  pool_ = Supervise<pinwheel::LeastLoadedRouter<WorkerActor>>(
      pool, options.crash_percent);
}

Task<> JobQueueActor::On(Job job) {
  // One job for each worker to do, and one for it to take next.
  while (running_ >= 2 * options_.workers) {
    place_freed_.Reset();
    co_await place_freed_.Wait();
  }
  // A drain waits for the tasks that messages began.
  Start([this, job] { return SeeThrough(job); });
}

Task<> JobQueueActor::SeeThrough(Job job) {
  ++running_;
  int attempts = 1;
  absl::StatusOr<uint64_t> result = co_await pool_.Ask(Attempt{job});
  for (; !result.ok() && attempts < options_.max_attempts; ++attempts) {
    co_await pinwheel::Sleep(milliseconds(attempts));
    result = co_await pool_.Ask(Attempt{job});
  }
  outcomes_.Send({.id = job.id, .attempts = attempts, .result = result});
  --running_;
  place_freed_.Set();
}

}  // namespace workers
