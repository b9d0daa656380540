// Prints a simulation's seed and history if the process dies while it runs: by
// a signal, by a sanitizer's report, or by the test runner's timeout.

#ifndef PINWHEEL_TESTING_INTERNAL_CRASH_REPORTER_H_
#define PINWHEEL_TESTING_INTERNAL_CRASH_REPORTER_H_

#include "pinwheel/testing/simulation.h"

namespace pinwheel::internal::sim {

class CrashReporter {
 public:
  explicit CrashReporter(const Simulation& sim);
  CrashReporter(const CrashReporter&) = delete;
  CrashReporter& operator=(const CrashReporter&) = delete;
  ~CrashReporter();

 private:
  const Simulation* outer_;
};

}  // namespace pinwheel::internal::sim

#endif  // PINWHEEL_TESTING_INTERNAL_CRASH_REPORTER_H_
