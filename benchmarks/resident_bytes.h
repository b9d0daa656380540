// How much memory the process holds, for benchmarks that report its growth.

#ifndef PINWHEEL_BENCHMARKS_RESIDENT_BYTES_H_
#define PINWHEEL_BENCHMARKS_RESIDENT_BYTES_H_

#include <unistd.h>

#include <fstream>

namespace pinwheel {

inline double ResidentBytes() {
  double size = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * getpagesize();
}

}  // namespace pinwheel

#endif  // PINWHEEL_BENCHMARKS_RESIDENT_BYTES_H_
