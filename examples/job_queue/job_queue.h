// A job queue in front of a pool of workers that do blocking work, and crash.
//
//      Job -> JobQueueActor -> LeastLoadedRouter -> WorkerActor -> RunBlocking
//                  `-> Outcome, exactly one for each job

#ifndef PINWHEEL_EXAMPLES_JOB_QUEUE_JOB_QUEUE_H_
#define PINWHEEL_EXAMPLES_JOB_QUEUE_JOB_QUEUE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/actors/event.h"

namespace workers {

struct Job {
  uint64_t id;
};

// The job's result, or the error of its last attempt.
struct Outcome {
  uint64_t id;
  int attempts;
  absl::StatusOr<uint64_t> result;
};

struct JobQueue : pinwheel::Protocol<Job> {};
struct Worker;

struct QueueOptions {
  int workers;
  int max_attempts;
  int crash_percent;  // Of attempts.
};

class JobQueueActor : public pinwheel::Actor<JobQueue> {
 public:
  JobQueueActor(QueueOptions options, pinwheel::Recipient<Outcome> outcomes);

  // Waits for a free place, so further jobs stay in the mailbox, whose limit
  // holds back whoever submits them.
  pinwheel::Task<> On(Job job);

 private:
  pinwheel::Task<> SeeThrough(Job job);

  const QueueOptions options_;
  const pinwheel::Recipient<Outcome> outcomes_;
  pinwheel::Ref<Worker> pool_;
  int running_ = 0;
  pinwheel::Event place_freed_;
};

}  // namespace workers

#endif  // PINWHEEL_EXAMPLES_JOB_QUEUE_JOB_QUEUE_H_
