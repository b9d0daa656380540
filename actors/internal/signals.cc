#include "pinwheel/actors/internal/signals.h"

#include <atomic>
#include <csignal>
#include <mutex>

#include "pinwheel/actors/internal/thread_driver.h"

namespace pinwheel::internal {
namespace {

constinit std::atomic<uint64_t> signals_caught = 0;

constinit std::mutex mutex;
int catchers = 0;
struct sigaction previous_interrupt;
struct sigaction previous_terminate;

void Restore() {
  sigaction(SIGINT, &previous_interrupt, nullptr);
  sigaction(SIGTERM, &previous_terminate, nullptr);
}

void OnSignal(int /*number*/) {
  ++signals_caught;
  ThreadDriver::Notify();
}

}  // namespace

SignalCatcher::SignalCatcher() : caught_before_(signals_caught) {
  const std::lock_guard lock(mutex);
  const bool first = catchers++ == 0;
  struct sigaction action = {};
  action.sa_handler = &OnSignal;
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  sigaction(SIGINT, &action, first ? &previous_interrupt : nullptr);
  sigaction(SIGTERM, &action, first ? &previous_terminate : nullptr);
}

SignalCatcher::~SignalCatcher() {
  const std::lock_guard lock(mutex);
  if (--catchers == 0) Restore();
}

bool SignalCatcher::caught() const { return signals_caught != caught_before_; }

}  // namespace pinwheel::internal
