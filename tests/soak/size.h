// These tests are short by default, and as long as the environment says.

#ifndef PINWHEEL_TESTS_SOAK_SIZE_H_
#define PINWHEEL_TESTS_SOAK_SIZE_H_

#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "absl/strings/numbers.h"

namespace pinwheel::soak {

inline int64_t SizeFrom(const char* variable, int64_t usual) {
  const char* text = std::getenv(variable);
  int64_t size = usual;
  if (text != nullptr && (!absl::SimpleAtoi(text, &size) || size <= 0)) {
    throw std::invalid_argument(std::string(variable) +
                                " must be a positive whole number");
  }
  return size;
}

}  // namespace pinwheel::soak

#endif  // PINWHEEL_TESTS_SOAK_SIZE_H_
