// The processors that this process may use.

#ifndef PINWHEEL_LOOP_INTERNAL_CPUS_H_
#define PINWHEEL_LOOP_INTERNAL_CPUS_H_

#include <string>
#include <vector>

namespace pinwheel::internal {

// The calling thread's affinity mask.
std::vector<int> AllowedCpus();

// The size of that mask, or the control group's quota if that is smaller.
int UsableCpuCount();

// The first line of the file `name` in the process's control group (version 2)
// and in each group above it.
std::vector<std::string> ReadControlGroupFiles(const std::string& name);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_LOOP_INTERNAL_CPUS_H_
