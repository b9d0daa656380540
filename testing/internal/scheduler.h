// The heart of a simulation: virtual time, and the seeded choice of who runs.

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

// What would be a thread in a real process.
class SimulatedThread {
 public:
  struct WorkState {
    bool ready = false;
    // When the passing of time will next give it work.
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

  // Runs `event` outside any loop. Equal times keep their order.
  void Schedule(TimePoint time, Action action);
  // The same for something under way, for which RunUntilIdle waits.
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

  // The events are a thread too.
  WorkState GetWorkState() override;
  void Step() override;

  void BeginRun();
  Progress Advance(TimePoint limit);
  TimePoint FindReady();
  void StepOneReady();
  uint64_t DrawWeight();

  const SimulationOptions options_;
  Rng rng_;
  // Each seed has a temperament. Fair turns find short races. A thread that is
  // starved for long finds those in which a message loses to a long chain.
  const bool fair_;
  const double reweigh_chance_;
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
