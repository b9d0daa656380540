#include "pinwheel/testing/internal/scheduler.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "gtest/gtest.h"
#include "pinwheel/loop/log.h"

namespace pinwheel::internal::sim {
namespace {

constexpr int64_t kStepsPerClockAdvance = 1000;

}  // namespace

Scheduler::Scheduler(uint64_t seed, const SimulationOptions& options)
    : options_(options),
      rng_(seed),
      fair_(rng_.Below(3) == 0),
      reweigh_chance_(rng_.OneOf({0.002, 0.03, 0.2})),
      stall_chance_(rng_.OneOf({0.0, 0.01, 0.1, 0.5})) {
  Add(*this);
}

void Scheduler::Add(SimulatedThread& thread) {
  threads_.push_back({.thread = &thread, .weight = DrawWeight()});
}

void Scheduler::Remove(SimulatedThread& thread) {
  std::erase_if(threads_, [&](const WeightedThread& entry) {
    return entry.thread == &thread;
  });
}

uint64_t Scheduler::DrawWeight() {
  return fair_ ? 1 : uint64_t{1} << (3 * rng_.Below(4));
}

void Scheduler::Schedule(TimePoint time, Action action) {
  actions_.emplace(time, std::move(action));
}

void Scheduler::ScheduleArrival(TimePoint time, Action action) {
  last_arrival_ = std::max(last_arrival_, time);
  Schedule(time, std::move(action));
}

// Actions are removed one at a time, because destroying one may schedule
// another.
void Scheduler::DropActions() {
  while (!actions_.empty()) actions_.extract(actions_.begin());
}

SimulatedThread::WorkState Scheduler::GetWorkState() {
  if (actions_.empty()) return {};
  const TimePoint first = actions_.begin()->first;
  return {.ready = first <= now_, .next_deadline = first};
}

void Scheduler::Step() { actions_.extract(actions_.begin()).mapped()(); }

void Scheduler::BeginRun() {
  if (stepping_) {
    FatalError(
        "only the test itself may run or wait for a simulation, not code that "
        "runs inside it");
  }
  steps_left_ = options_.max_steps;
}

bool Scheduler::RunUntil(absl::FunctionRef<bool()> done, TimePoint limit) {
  if (done()) return true;
  BeginRun();
  while (Advance(limit) == Progress::kMade) {
    if (done()) return true;
  }
  return done();
}

void Scheduler::RunUntilIdle() {
  BeginRun();
  while (true) {
    const Progress progress = Advance(last_arrival_);
    if (progress == Progress::kLivelock) return;
    if (progress == Progress::kAtLimit && ready_.empty()) return;
  }
}

void Scheduler::RunBriefly() {
  BeginRun();
  uint64_t steps = rng_.Below(rng_.OneOf<uint64_t>({1, 1, 4, 16, 64, 256}));
  while (steps > 0 && Advance(now_) == Progress::kMade) --steps;
}

// Takes one step, or moves the clock, but not past `limit`.
Scheduler::Progress Scheduler::Advance(TimePoint limit) {
  limit = std::max(limit, now_);
  const TimePoint next_deadline = FindReady();
  if (ready_.empty()) {
    const TimePoint next = std::min(next_deadline, limit);
    if (next != TimePoint::max()) now_ = next;
    busy_since_ = now_;
    busy_steps_ = 0;
    return now_ == next_deadline ? Progress::kMade : Progress::kAtLimit;
  }
  if (next_deadline <= limit &&
      next_deadline - busy_since_ < options_.max_stall &&
      rng_.Chance(stall_chance_)) {
    now_ = next_deadline;
    return Progress::kMade;
  }
  if (steps_left_-- == 0) {
    ADD_FAILURE() << "the simulation is still busy after " << options_.max_steps
                  << " steps (SimulationOptions::max_steps)";
    return Progress::kLivelock;
  }
  StepOneReady();
  if (++busy_steps_ % kStepsPerClockAdvance == 0 && now_ < limit) {
    now_ = std::min(Later(now_, kStepsPerClockAdvance * options_.step_time),
                    limit);
    if (now_ == limit) return Progress::kAtLimit;
  }
  return Progress::kMade;
}

// Fills `ready_`, and returns the earliest deadline that is still in the
// future.
TimePoint Scheduler::FindReady() {
  ready_.clear();
  TimePoint first = TimePoint::max();
  for (WeightedThread& entry : threads_) {
    const WorkState state = entry.thread->GetWorkState();
    if (state.ready) ready_.push_back(&entry);
    if (state.next_deadline > now_) {
      first = std::min(first, state.next_deadline);
    }
  }
  return first;
}

void Scheduler::StepOneReady() {
  if (rng_.Chance(reweigh_chance_)) {
    threads_[rng_.Below(threads_.size())].weight = DrawWeight();
  }
  uint64_t total = 0;
  for (const WeightedThread* entry : ready_) total += entry->weight;
  auto chosen = ready_.begin();
  for (uint64_t draw = rng_.Below(total); draw >= (*chosen)->weight; ++chosen) {
    draw -= (*chosen)->weight;
  }
  stepping_ = true;
  const absl::Cleanup reset = [this] { stepping_ = false; };
  (*chosen)->thread->Step();
}

void Scheduler::Record(const std::string& text) {
  const std::chrono::duration<double> time = now_ - kStart;
  history_.push_back(absl::StrFormat("%12.6fs  %s\n", time.count(), text));
  if (history_.size() > options_.history) history_.pop_front();
}

}  // namespace pinwheel::internal::sim
