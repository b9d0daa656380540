// Prints a simulation's seed and history if the process dies while it runs: by
// a signal, by a sanitizer's report, or by the test runner's timeout.

#ifndef PINWHEEL_TESTING_INTERNAL_LAST_WORDS_H_
#define PINWHEEL_TESTING_INTERNAL_LAST_WORDS_H_

#include "pinwheel/testing/simulation.h"

namespace pinwheel::internal::sim {

class LastWords {
 public:
  explicit LastWords(const Simulation& sim);
  LastWords(const LastWords&) = delete;
  LastWords& operator=(const LastWords&) = delete;
  ~LastWords();

 private:
  const Simulation* outer_;
};

}  // namespace pinwheel::internal::sim

#endif  // PINWHEEL_TESTING_INTERNAL_LAST_WORDS_H_
