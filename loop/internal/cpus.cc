#include "pinwheel/loop/internal/cpus.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>

namespace pinwheel::internal {

std::vector<int> AllowedCpus() {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  sched_getaffinity(0, sizeof(mask), &mask);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpus.push_back(cpu);
  }
  return cpus;
}

std::vector<std::string> ReadControlGroupFiles(const std::string& name) {
  std::string group;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::/")) group = line.substr(3);
  }
  std::vector<std::string> contents;
  while (true) {
    std::ostringstream path;
    path << "/sys/fs/cgroup" << group << "/" << name;
    if (std::string line; std::getline(std::ifstream(path.str()), line)) {
      contents.push_back(line);
    }
    if (group.empty()) return contents;
    group.resize(group.rfind('/'));
  }
}

int UsableCpuCount() {
  int count = static_cast<int>(AllowedCpus().size());
  for (const std::string& limit : ReadControlGroupFiles("cpu.max")) {
    double quota = 0;
    double period = 0;
    // An unlimited group has "max" for its quota, which does not parse.
    if (std::istringstream(limit) >> quota >> period) {
      count = std::min(count, static_cast<int>(std::ceil(quota / period)));
    }
  }
  return std::max(count, 1);
}

}  // namespace pinwheel::internal
