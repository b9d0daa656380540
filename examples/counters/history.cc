#include "pinwheel/examples/counters/history.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace counters {
namespace {

using pinwheel::TimePoint;
using Operations = std::vector<const Operation*>;

// Each key's operations, in the order in which they ended.
std::map<std::string, Operations> ByKey(const History& history) {
  std::map<std::string, Operations> keys;
  for (const Operation& operation : history) {
    keys[operation.key].push_back(&operation);
  }
  for (auto& [key, operations] : keys) {
    std::ranges::sort(operations, {}, &Operation::ended);
  }
  return keys;
}

class Audit {
 public:
  Audit(const Operations& operations, const std::vector<uint64_t>& ledger)
      : operations_(operations), ledger_(ledger) {}

  // Null if all is well.
  const char* FindFault(uint64_t& id) {
    for (const Operation* operation : operations_) {
      if (operation->id != 0) began_[operation->id] = operation->began;
      if (!operation->total.ok()) continue;
      highest_ = std::max(highest_, *operation->total);
      highest_by_[operation->ended] = highest_;
    }
    for (const uint64_t applied : ledger_) {
      id = applied;
      if (!began_.contains(id)) return "was applied but never sent";
      if (!places_.emplace(id, places_.size() + 1).second) {
        return "was applied twice";
      }
    }
    for (const Operation* operation : operations_) {
      id = operation->id;
      const char* fault =
          id == 0 ? CheckRead(*operation) : CheckIncrement(*operation);
      if (fault != nullptr) return fault;
    }
    return nullptr;
  }

 private:
  // The highest total that any client had been told before `time`.
  uint64_t KnownBefore(TimePoint time) const {
    const auto later = highest_by_.lower_bound(time);
    return later == highest_by_.begin() ? 0 : std::prev(later)->second;
  }

  const char* CheckIncrement(const Operation& increment) const {
    const auto place = places_.find(increment.id);
    if (place == places_.end()) {
      return increment.total.ok() ? "was acknowledged and lost" : nullptr;
    }
    if (absl::IsAborted(increment.total.status())) {
      return "was refused and applied";
    }
    if (place->second <= KnownBefore(increment.began)) {
      return "went ahead of one that had ended before it began";
    }
    return increment.total.ok() ? CheckTotal(increment, place->second)
                                : nullptr;
  }

  const char* CheckRead(const Operation& read) const {
    if (!read.total.ok()) return nullptr;
    if (*read.total < KnownBefore(read.began)) return "read a stale total";
    return CheckTotal(read, std::min<uint64_t>(*read.total, ledger_.size()));
  }

  const char* CheckTotal(const Operation& operation, uint64_t expected) const {
    if (*operation.total != expected) return "was told a wrong total";
    if (expected > 0 && began_.at(ledger_[expected - 1]) > operation.ended) {
      return "saw an increment before it was sent";
    }
    return nullptr;
  }

  const Operations& operations_;
  const std::vector<uint64_t>& ledger_;
  std::map<uint64_t, TimePoint> began_;
  std::map<uint64_t, uint64_t> places_;
  uint64_t highest_ = 0;
  std::map<TimePoint, uint64_t> highest_by_;
};

}  // namespace

absl::Status Verify(const History& history, const Ledgers& ledgers) {
  for (const auto& [key, operations] : ByKey(history)) {
    const auto ledger = ledgers.find(key);
    if (ledger == ledgers.end()) {
      return absl::NotFoundError(absl::StrCat(key, " has no ledger"));
    }
    uint64_t id = 0;
    if (const char* fault = Audit(operations, ledger->second).FindFault(id)) {
      return absl::DataLossError(
          absl::StrCat(key, ": operation ", id, " ", fault));
    }
  }
  return absl::OkStatus();
}

pinwheel::Duration LongestOutage(const History& history, TimePoint since) {
  pinwheel::Duration longest{};
  for (const auto& [key, operations] : ByKey(history)) {
    TimePoint last = since;
    for (const Operation* operation : operations) {
      if (!operation->total.ok() || operation->ended < since) continue;
      longest = std::max(longest, operation->ended - last);
      last = operation->ended;
    }
  }
  return longest;
}

}  // namespace counters
