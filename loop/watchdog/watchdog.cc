#include "pinwheel/loop/watchdog/watchdog.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/loop/internal/loop_internals.h"
#include "pinwheel/loop/log.h"

namespace pinwheel {
namespace {

// A loop has stalled when it stays in one iteration for this many intervals
// between checks. The watchdog counts checks and not elapsed time, so that
// suspending the whole process does not make it report a handler.
constexpr size_t kChecksPerThreshold = 8;

}  // namespace

// Monitors one loop. OnSleep and OnWake run on the loop's thread, and the
// checks on the watchdog's.
class Watchdog::LoopMonitor final : public internal::SleepObserver {
 public:
  LoopMonitor(Watchdog& watchdog, EventLoop& loop, size_t index)
      : watchdog_(watchdog), loop_(loop), index_(index) {
    LoopInternals(loop_).SetSleepObserver(this);
  }
  LoopMonitor(const LoopMonitor&) = delete;
  LoopMonitor& operator=(const LoopMonitor&) = delete;
  ~LoopMonitor() { LoopInternals(loop_).SetSleepObserver(nullptr); }

  void OnSleep() override { sleep_.store(kAsleep, std::memory_order_release); }
  void OnWake() override {
    if (sleep_.exchange(kAwake) == kAsleepMustNotify) watchdog_.Wake();
  }

  // Checks the loop for a stall. Returns true if the loop is asleep and has not
  // begun an iteration since the previous check.
  bool Check() {
    const uint64_t iteration = loop_.stats().iterations.get();
    const bool moved = std::exchange(iteration_, iteration) != iteration;
    const bool busy = loop_.stats().busy_since_nanoseconds.get() != 0;
    if (moved || !busy) EndIteration();
    if (busy) TakeSample();
    // A loop that was busy just now needs another check, to clear its report.
    return !moved && !busy && sleep_ != kAwake;
  }

  // Asks the loop to call Watchdog::Wake when it wakes up. Returns false if it
  // is already awake.
  bool RequestWakeNotification() {
    SleepState expected = kAsleep;
    return sleep_.compare_exchange_strong(expected, kAsleepMustNotify) ||
           expected == kAsleepMustNotify;
  }

 private:
  // The loop writes kAwake and kAsleep. The watchdog changes kAsleep to
  // kAsleepMustNotify.
  enum SleepState : uint8_t { kAwake, kAsleep, kAsleepMustNotify };

  struct Sample {
    uint64_t actor;
    const mailbox::EnvelopeType* message;
    bool operator==(const Sample&) const = default;
  };

  // Records what the loop is running, and reports a stall once there are enough
  // samples. An iteration may run many handlers, so the first report names the
  // one that was sampled most often. A later handler in the same iteration is
  // reported too if it runs for a whole threshold by itself.
  void TakeSample() {
    if (samples_.empty()) first_seen_ = std::chrono::steady_clock::now();
    const internal::Activity& activity = LoopInternals(loop_).activity();
    const uint64_t actor = activity.owner.get();
    samples_.push_back({actor, actor == 0 ? nullptr : activity.cause.get()});
    if (samples_.size() <= kChecksPerThreshold) return;

    const auto times_seen = [this](const Sample& one) -> size_t {
      return std::ranges::count(samples_, one);
    };
    const Sample culprit = std::ranges::max(samples_, {}, times_seen);
    const bool alone = times_seen(culprit) == samples_.size();
    samples_.erase(samples_.begin());
    if (!reported_ || (alone && culprit != *reported_)) ReportStall(culprit);
  }

  void ReportStall(const Sample& culprit) {
    const std::string report =
        absl::StrCat("loop ", index_, " has been held for more than ",
                     ToString(watchdog_.threshold_), " by ", Describe(culprit));
    {
      const std::lock_guard lock(watchdog_.mutex_);
      StallState& state = watchdog_.states_[index_];
      state = {state.stalls + (reported_ ? 0 : 1), report};
    }
    reported_ = culprit;
    Log(Severity::kWarning, report);
  }

  std::string Describe(const Sample& culprit) {
    if (culprit.actor == 0) return "a task, timer or I/O callback of no actor";
    std::string text =
        watchdog_.namer_ ? watchdog_.namer_(culprit.actor) : "an actor";
    if (culprit.message != nullptr) {
      text.append(", handling ").append(culprit.message->name);
    }
    return text;
  }

  void EndIteration() {
    if (std::exchange(reported_, std::nullopt)) {
      {
        const std::lock_guard lock(watchdog_.mutex_);
        watchdog_.states_[index_].report.clear();
      }
      const auto held = std::chrono::round<std::chrono::milliseconds>(
          std::chrono::steady_clock::now() - first_seen_);
      Log(Severity::kInfo,
          absl::StrCat("loop ", index_, " runs again, after about ",
                       ToString(held)));
    }
    samples_.clear();
  }

  Watchdog& watchdog_;
  EventLoop& loop_;
  const size_t index_;
  uint64_t iteration_ = 0;
  // The most recent samples taken during `iteration_`.
  std::vector<Sample> samples_;
  std::optional<Sample> reported_;
  TimePoint first_seen_;
  alignas(64) std::atomic<SleepState> sleep_ = kAwake;
};

Watchdog::Watchdog(const std::vector<EventLoop*>& loops, Duration threshold,
                   Namer namer)
    : threshold_(std::max<Duration>(threshold, std::chrono::milliseconds(1))),
      namer_(std::move(namer)),
      states_(loops.size()) {
  for (EventLoop* loop : loops) {
    monitors_.push_back(
        std::make_unique<LoopMonitor>(*this, *loop, monitors_.size()));
  }
  thread_ = std::thread(&Watchdog::Run, this);
}

Watchdog::~Watchdog() { Stop(); }

void Watchdog::Stop() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

StallState Watchdog::state(size_t loop) const {
  const std::lock_guard lock(mutex_);
  return states_.at(loop);
}

void Watchdog::Run() {
  pthread_setname_np(pthread_self(), "pinwheel-watch");
  bool all_asleep = false;
  do {
    all_asleep = true;
    for (const auto& monitor : monitors_) all_asleep &= monitor->Check();
    all_asleep =
        all_asleep &&
        std::ranges::all_of(monitors_, &LoopMonitor::RequestWakeNotification);
  } while (WaitForNextCheck(all_asleep));
}

bool Watchdog::WaitForNextCheck(bool all_asleep) {
  std::unique_lock lock(mutex_);
  if (all_asleep) {
    changed_.wait(lock,
                  [&] { return std::exchange(woken_, false) || ending_; });
  } else {
    changed_.wait_for(lock, threshold_ / kChecksPerThreshold,
                      [&] { return ending_; });
  }
  return !ending_;
}

void Watchdog::Wake() {
  {
    const std::lock_guard lock(mutex_);
    woken_ = true;
  }
  changed_.notify_one();
}

}  // namespace pinwheel
