// Feeds jobs to a queue whose workers crash, and checks that every job finished
// or was reported. Ctrl-C stops the feed, and drains what was accepted.

#include <cstdint>
#include <cstdio>
#include <set>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/strings/str_format.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/examples/job_queue/job_queue.h"

ABSL_FLAG(uint64_t, jobs, 200, "How many jobs to submit.");
ABSL_FLAG(int, workers, 4, "The size of the pool, from 1 to 1000.");
ABSL_FLAG(int, attempts, 3, "How often to try a job, at least once.");
ABSL_FLAG(int, crash_percent, 10, "How many attempts in 100 crash.");
ABSL_FLAG(int, loops, 0, "Event loops, up to 256; 0 is one for each CPU.");

namespace workers {
namespace {

using pinwheel::Task;

// Each field has one actor that writes it, and main reads it after the run.
struct Totals {
  uint64_t submitted = 0;
  uint64_t finished = 0;
  uint64_t reported = 0;
  uint64_t retries = 0;
  uint64_t wrong = 0;  // Wrong results, and second outcomes.
};

class AuditorActor : public pinwheel::Actor<pinwheel::Protocol<Outcome>> {
 public:
  explicit AuditorActor(Totals* totals) : totals_(*totals) {}

  void On(const Outcome& outcome) {
    totals_.retries += outcome.attempts - 1;
    if (!IsFirst(outcome.id)) ++totals_.wrong;
    if (outcome.result.ok()) {
      ++totals_.finished;
      if (*outcome.result != outcome.id * outcome.id) ++totals_.wrong;
    } else {
      ++totals_.reported;
      absl::PrintF("job %d failed after %d attempts: %s\n", outcome.id,
                   outcome.attempts, outcome.result.status().message());
    }
  }

 private:
  bool IsFirst(uint64_t id) {
    if (id < oldest_open_ || !closed_.insert(id).second) return false;
    while (closed_.erase(oldest_open_) != 0) ++oldest_open_;
    return true;
  }

  Totals& totals_;
  uint64_t oldest_open_ = 0;
  std::set<uint64_t> closed_;  // Those after it that have had an outcome.
};

class FeederActor : public pinwheel::Actor<> {
 public:
  FeederActor(pinwheel::Ref<JobQueue> queue, uint64_t jobs, Totals* totals)
      : queue_(queue), jobs_(jobs), submitted_(totals->submitted) {}

  // A drain cancels a task that OnStart began.
  void OnStart() {
    Start([this]() -> Task<absl::Status> {
      for (; submitted_ < jobs_; ++submitted_) {
        co_await pinwheel::OrReturn(co_await queue_.Push(Job{submitted_}));
      }
      Stop();
      co_return absl::OkStatus();
    });
  }

 private:
  const pinwheel::Ref<JobQueue> queue_;
  const uint64_t jobs_;
  uint64_t& submitted_;
};

int Run(int loops, uint64_t jobs, QueueOptions options) {
  Totals totals;
  pinwheel::Runtime runtime({.loops = loops});
  runtime.ShutdownOnSignals();
  // The run ends when only daemons are left. They drain in reverse order.
  const auto auditor = runtime.Spawn<AuditorActor>({.daemon = true}, &totals);
  const auto queue = runtime.Spawn<JobQueueActor>(
      {.mailbox_limit = 32, .daemon = true}, options, auditor);
  runtime.Spawn<FeederActor>(queue, jobs, &totals);
  absl::PrintF("running %d jobs on %d workers\n", jobs, options.workers);
  std::fflush(stdout);

  const absl::Status status = runtime.Wait();
  if (!status.ok()) {
    absl::FPrintF(stderr, "%s\n", status.ToString());
    return 1;
  }
  absl::PrintF("submitted %d, finished %d, reported %d, retries %d\n",
               totals.submitted, totals.finished, totals.reported,
               totals.retries);
  const bool sound = totals.finished + totals.reported == totals.submitted &&
                     totals.wrong == 0;
  absl::PrintF("%s\n", sound ? "every job finished or was reported, once"
                             : "a job was lost, repeated or miscalculated");
  return sound ? 0 : 1;
}

}  // namespace
}  // namespace workers

int main(int argc, char** argv) {
  const bool has_arguments = absl::ParseCommandLine(argc, argv).size() > 1;
  const int loops = absl::GetFlag(FLAGS_loops);
  const workers::QueueOptions options = {
      .workers = absl::GetFlag(FLAGS_workers),
      .max_attempts = absl::GetFlag(FLAGS_attempts),
      .crash_percent = absl::GetFlag(FLAGS_crash_percent)};
  const auto refuse = [](const char* why) {
    absl::FPrintF(stderr, "%s\n", why);
    return 2;
  };
  if (has_arguments) return refuse("only flags are accepted; see --help");
  if (loops < 0 || loops > 256) return refuse("--loops is from 0 to 256");
  if (options.workers < 1 || options.workers > 1000) {
    return refuse("--workers is from 1 to 1000");
  }
  if (options.max_attempts < 1) return refuse("--attempts is at least 1");
  if (options.crash_percent < 0 || options.crash_percent > 100) {
    return refuse("--crash_percent is from 0 to 100");
  }
  return workers::Run(loops, absl::GetFlag(FLAGS_jobs), options);
}
