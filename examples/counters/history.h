// What clients asked of the counters and what they were told, and the check
// that one counter, doing one thing at a time, could have said all of it.

#ifndef PINWHEEL_EXAMPLES_COUNTERS_HISTORY_H_
#define PINWHEEL_EXAMPLES_COUNTERS_HISTORY_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pinwheel/loop/clock.h"

namespace counters {

struct Operation {
  std::string key;
  // An increment's id, or zero for a read.
  uint64_t id = 0;
  pinwheel::TimePoint began;
  pinwheel::TimePoint ended;
  absl::StatusOr<uint64_t> total = absl::UnknownError("it has not ended");
};

using History = std::vector<Operation>;
// For each key, the ids of the increments that it holds at the end, in order.
using Ledgers = std::map<std::string, std::vector<uint64_t>>;

// An increment that failed may be in its ledger once, unless it was refused
// (kAborted). The error names the first operation that breaks a rule.
absl::Status Verify(const History& history, const Ledgers& ledgers);

// The longest that any key went without a success, counted from `since`.
pinwheel::Duration LongestOutage(const History& history,
                                 pinwheel::TimePoint since);

}  // namespace counters

#endif  // PINWHEEL_EXAMPLES_COUNTERS_HISTORY_H_
