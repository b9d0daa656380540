// Keeps a simulation's virtual time, and uses the seed to choose which
// simulated thread takes the next step.

#ifndef PINWHEEL_TESTING_INTERNAL_SCHEDULER_H_
#define PINWHEEL_TESTING_INTERNAL_SCHEDULER_H_

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "pinwheel/loop/clock.h"
#include "pinwheel/testing/internal/rng.h"
#include "pinwheel/testing/options.h"

namespace pinwheel::internal::sim {

// Something that would be a thread in a real process. The scheduler runs all of
// them on the test's thread, one step at a time.
class SimulatedThread {
 public:
  struct WorkState {
    bool ready = false;
    // The next time at which it will have work, such as a timer, if nothing
    // else happens.
    TimePoint next_deadline = TimePoint::max();
  };

  virtual WorkState GetWorkState() = 0;
  virtual void Step() = 0;

 protected:
  ~SimulatedThread() = default;
};

class Scheduler final : SimulatedThread {
 public:
  using Action = absl::AnyInvocable<void()>;

  static constexpr TimePoint kStart{std::chrono::hours(24)};

  Scheduler(uint64_t seed, const SimulationOptions& options);

  TimePoint now() const { return now_; }
  Rng& rng() { return rng_; }
  // Whether the caller is inside a step.
  bool stepping() const { return stepping_; }

  void Add(SimulatedThread& thread);
  void Remove(SimulatedThread& thread);

  // Runs `action` at `time`, outside any loop. Actions with equal times run in
  // the order in which they were scheduled.
  void Schedule(TimePoint time, Action action);
  // The same, for the arrival of a packet or the end of a blocking job.
  // RunUntilIdle waits for these, but not for other actions.
  void ScheduleArrival(TimePoint time, Action action);
  void DropActions();

  // Returns false if the clock reached `limit` first, or nothing can happen.
  bool RunUntil(absl::FunctionRef<bool()> done, TimePoint limit);
  void RunUntilIdle();
  // Takes a seeded number of steps, often none, and leaves the clock alone.
  void RunBriefly();

  void Record(const std::string& text);
  const std::deque<std::string>& history() const { return history_; }

 private:
  struct WeightedThread {
    SimulatedThread* thread;
    uint64_t weight;
  };
  enum class Progress : uint8_t { kMade, kAtLimit, kLivelock };

  // The scheduled actions compete for steps as one more simulated thread.
  WorkState GetWorkState() override;
  void Step() override;

  void BeginRun();
  Progress Advance(TimePoint limit);
  TimePoint FindReady();
  void StepOneReady();
  uint64_t DrawWeight();

  const SimulationOptions options_;
  Rng rng_;
  // The seed also chooses the scheduling policy, because different policies
  // find different bugs. If `fair_`, all ready threads are equally likely to
  // run, which finds races that are a few steps long. Otherwise their weights
  // differ widely, and a starved thread exposes races in which one message is
  // overtaken by a long chain of others.
  const bool fair_;
  // The chance, at each step, that one thread gets a new weight.
  const double reweigh_chance_;
  // The chance that the clock jumps to a near deadline although work is ready.
  // See SimulationOptions::max_stall.
  const double stall_chance_;

  TimePoint now_ = kStart;
  TimePoint busy_since_ = kStart;
  TimePoint last_arrival_ = kStart;
  uint64_t busy_steps_ = 0;
  uint64_t steps_left_ = 0;
  bool stepping_ = false;

  std::vector<WeightedThread> threads_;
  std::vector<WeightedThread*> ready_;
  std::multimap<TimePoint, Action> actions_;
  std::deque<std::string> history_;
};

}  // namespace pinwheel::internal::sim

#endif  // PINWHEEL_TESTING_INTERNAL_SCHEDULER_H_
