#include "pinwheel/testing/internal/scheduler.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "gtest/gtest.h"
#include "pinwheel/loop/log.h"

namespace pinwheel::internal::sim {
namespace {

constexpr int64_t kFreeSteps = 1000;

}  // namespace

Scheduler::Scheduler(uint64_t seed, const SimulationOptions& options)
    : options_(options),
      rng_(seed),
      fair_(rng_.Below(3) == 0),
      reweigh_chance_(rng_.OneOf({0.002, 0.03, 0.2})),
      stall_chance_(rng_.OneOf({0.0, 0.01, 0.1, 0.5})) {
  Add(*this);
}

void Scheduler::Add(Thread& thread) {
  runners_.push_back({.thread = &thread, .weight = DrawWeight()});
}

void Scheduler::Remove(Thread& thread) {
  std::erase_if(runners_,
                [&](const Runner& runner) { return runner.thread == &thread; });
}

uint64_t Scheduler::DrawWeight() {
  return fair_ ? 1 : uint64_t{1} << (3 * rng_.Below(4));
}

void Scheduler::Schedule(TimePoint time, Event event) {
  events_.emplace(time, std::move(event));
}

void Scheduler::ScheduleArrival(TimePoint time, Event event) {
  last_arrival_ = std::max(last_arrival_, time);
  Schedule(time, std::move(event));
}

// Destroying one may schedule another.
void Scheduler::DropEvents() {
  while (!events_.empty()) events_.extract(events_.begin());
}

Thread::Outlook Scheduler::Look() {
  if (events_.empty()) return {};
  const TimePoint first = events_.begin()->first;
  return {.ready = first <= now_, .alarm = first};
}

void Scheduler::Step() { events_.extract(events_.begin()).mapped()(); }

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
  const TimePoint alarm = FindReady();
  if (ready_.empty()) {
    const TimePoint next = std::min(alarm, limit);
    if (next != TimePoint::max()) now_ = next;
    busy_since_ = now_;
    busy_steps_ = 0;
    return now_ == alarm ? Progress::kMade : Progress::kAtLimit;
  }
  if (alarm <= limit && alarm - busy_since_ < options_.max_stall &&
      rng_.Chance(stall_chance_)) {
    now_ = alarm;
    return Progress::kMade;
  }
  if (steps_left_-- == 0) {
    ADD_FAILURE() << "the simulation is still busy after " << options_.max_steps
                  << " steps (SimulationOptions::max_steps)";
    return Progress::kLivelock;
  }
  StepOneReady();
  if (++busy_steps_ % kFreeSteps == 0 && now_ < limit) {
    now_ = std::min(Later(now_, kFreeSteps * options_.step_time), limit);
    if (now_ == limit) return Progress::kAtLimit;
  }
  return Progress::kMade;
}

// Fills `ready_`, and returns the first alarm that lies in the future.
TimePoint Scheduler::FindReady() {
  ready_.clear();
  TimePoint first = TimePoint::max();
  for (Runner& runner : runners_) {
    const Outlook outlook = runner.thread->Look();
    if (outlook.ready) ready_.push_back(&runner);
    if (outlook.alarm > now_) first = std::min(first, outlook.alarm);
  }
  return first;
}

void Scheduler::StepOneReady() {
  if (rng_.Chance(reweigh_chance_)) {
    runners_[rng_.Below(runners_.size())].weight = DrawWeight();
  }
  uint64_t total = 0;
  for (const Runner* runner : ready_) total += runner->weight;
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
