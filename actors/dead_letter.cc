#include "pinwheel/actors/dead_letter.h"

#include "pinwheel/actors/internal/core/dead_letters.h"

namespace pinwheel {

uint64_t DeadLetterCount() { return internal::RecordedDeadLetters(); }

void ReportDeadLetter(std::string_view message) {
  internal::RecordDeadLetter({}, message, internal::DeadLetterReason::kStopped);
}

}  // namespace pinwheel
