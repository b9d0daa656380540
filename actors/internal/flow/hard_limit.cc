#include "actors/internal/flow/hard_limit.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>

#include "pinwheel/loop/internal/cpus.h"

namespace pinwheel::internal {
namespace {

// Less growth than this is not worth finding out how much memory is free.
constexpr int64_t kNoticeableGrowth = int64_t{16} << 20;

struct Usage {
  int64_t mapped = 0;
  int64_t resident = 0;
};

Usage ReadUsage() {
  Usage pages;
  std::ifstream("/proc/self/statm") >> pages.mapped >> pages.resident;
  const int64_t page_bytes = sysconf(_SC_PAGESIZE);
  return {pages.mapped * page_bytes, pages.resident * page_bytes};
}

// By the machine, the control groups and the address space limit.
int64_t FreeBytes(const Usage& usage) {
  int64_t free = INT64_MAX;
  std::ifstream meminfo("/proc/meminfo");
  for (std::string word; meminfo >> word;) {
    int64_t kib = 0;
    if (word == "MemAvailable:" && meminfo >> kib) free = kib * 1024;
  }
  for (const std::string& text : ReadControlGroupFiles("memory.max")) {
    if (int64_t limit = 0; std::istringstream(text) >> limit) {
      free = std::min(free, limit - usage.resident);
    }
  }
  if (rlimit limit;
      getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    free = std::min(free, static_cast<int64_t>(limit.rlim_cur) - usage.mapped);
  }
  return free;
}

}  // namespace

void BacklogGauge::Reset() {
  next_look_ = kFirstLook;
  baseline_ = 0;
}

void BacklogGauge::Relax(TimePoint now) {
  if (baseline_ == 0 || now - relaxed_ < std::chrono::seconds(1)) return;
  relaxed_ = now;
  Reset();
}

bool BacklogGauge::Look(uint64_t backlog, const ActorTable& table) {
  if (backlog >= table.hard_limit()) return true;
  next_look_ = backlog + (backlog / 8);
  const Usage usage = ReadUsage();
  if (baseline_ == 0) baseline_ = usage.resident;
  const int64_t growth = std::max<int64_t>(usage.resident - baseline_, 0);
  const bool exceeds =
      static_cast<uint64_t>(growth) >= table.hard_limit_bytes() ||
      (growth >= kNoticeableGrowth && growth >= FreeBytes(usage));
  if (exceeds) Reset();
  return exceeds;
}

}  // namespace pinwheel::internal
