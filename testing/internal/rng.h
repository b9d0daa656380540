// The source of every random choice in a simulation. The C++ standard specifies
// the output of the engine but not that of the distributions, so this class
// avoids them, and a seed gives the same run with any standard library.

#ifndef PINWHEEL_TESTING_INTERNAL_RNG_H_
#define PINWHEEL_TESTING_INTERNAL_RNG_H_

#include <cstdint>
#include <initializer_list>
#include <random>

#include "pinwheel/loop/clock.h"

namespace pinwheel::internal::sim {

class Rng {
 public:
  explicit Rng(uint64_t seed) : engine_(seed) {}

  uint64_t Bits() { return engine_(); }
  // `bound` must not be zero.
  uint64_t Below(uint64_t bound) { return Bits() % bound; }
  bool Chance(double chance) {
    return chance > 0 && static_cast<double>(Bits() >> 11) * 0x1p-53 < chance;
  }
  Duration Between(Duration least, Duration most) {
    const auto range = static_cast<uint64_t>((most - least).count());
    return least + Duration(Below(range + 1));
  }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace pinwheel::internal::sim

#endif  // PINWHEEL_TESTING_INTERNAL_RNG_H_
