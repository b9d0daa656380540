// The latest failures on one loop, for reports and for watchers that come late.

#ifndef PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_FAILURE_LOG_H_
#define PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_FAILURE_LOG_H_

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/loop/clock.h"

namespace pinwheel::internal {

class FailureLog {
 public:
  // How many of each kind of entry are kept.
  static constexpr size_t kCapacity = 1024;

  struct Failure {
    ActorId id;
    std::string actor;  // As Describe gave it.
    std::string_view cause;
    absl::Status error;
    TimePoint time;
  };

  // An instance has failed, whether or not another will follow.
  void Add(Failure failure);
  // The oldest is first.
  const std::deque<Failure>& failures() const { return failures_; }

  // An actor has stopped for good with an error.
  void AddExitReason(ActorId id, const absl::Status& reason);
  // Why an actor of this loop stopped for good, or kNotFound if that may have
  // been forgotten.
  absl::Status ExitReasonOf(ActorId id) const;

 private:
  std::deque<Failure> failures_;
  std::deque<std::pair<ActorId, absl::Status>> exit_reasons_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_FAILURE_LOG_H_
