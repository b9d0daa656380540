#include "pinwheel/testing/internal/crash_reporter.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <string>

#include "absl/strings/str_format.h"

// Null unless a sanitizer is linked in.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] void __sanitizer_set_death_callback(void (*)());

namespace pinwheel::internal::sim {
namespace {

constexpr std::array kSignals = {SIGABRT, SIGBUS,  SIGFPE, SIGILL,
                                 SIGSEGV, SIGTERM, SIGTRAP};

std::atomic<const Simulation*> running = nullptr;
std::array<struct sigaction, kSignals.size()> earlier_actions;

void Print(const char* text, size_t size) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text, size);
}

// It allocates nothing, since the heap may be broken or locked.
void PrintReport() {
  const Simulation* sim = running.exchange(nullptr);
  if (sim == nullptr) return;
  char line[128];
  Print(line, absl::SNPrintF(line, sizeof(line),
                             "seed %1$d died; replay it with "
                             "PINWHEEL_SEED=%1$d\nThe last events:\n",
                             sim->seed()));
  for (const std::string& event : sim->history_lines()) {
    Print(event.data(), event.size());
  }
}

void RestoreActions() {
  for (size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], &earlier_actions[i], nullptr);
  }
}

// After a hardware fault, returning runs the faulting instruction again, so the
// previous handler gets the original signal. A signal that was sent, or a trap,
// does not recur and must be raised again.
void OnSignal(int signal, siginfo_t* info, void* /*context*/) {
  PrintReport();
  RestoreActions();
  if (info->si_code <= 0 || signal == SIGTRAP) raise(signal);
}

}  // namespace

CrashReporter::CrashReporter(const Simulation& sim)
    : outer_(running.exchange(&sim)) {
  if (outer_ != nullptr) return;
  if (__sanitizer_set_death_callback != nullptr) {
    __sanitizer_set_death_callback(&PrintReport);
  }
  struct sigaction action = {};
  action.sa_sigaction = &OnSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], &action, &earlier_actions[i]);
  }
}

CrashReporter::~CrashReporter() {
  running = outer_;
  if (outer_ == nullptr) RestoreActions();
}

}  // namespace pinwheel::internal::sim
