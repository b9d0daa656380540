// The end of a message that no handler will see.

#ifndef PINWHEEL_ACTORS_INTERNAL_DEAD_LETTERS_H_
#define PINWHEEL_ACTORS_INTERNAL_DEAD_LETTERS_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/id.h"
#include "pinwheel/mailbox/owned_envelope.h"

namespace pinwheel::internal {

enum class Fate : uint8_t { kGone, kFull, kTooLate, kSelfAsk };

absl::Status Explain(ActorId target, Fate fate);

// Any thread. Counts a dead letter, and tells the loop's subscribers.
void ReportDeadLetter(ActorId target, std::string_view message, Fate fate);
// Any thread. Destroys mail, reports it, and tells its asker.
void Bury(mailbox::OwnedEnvelope mail, Fate fate);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_DEAD_LETTERS_H_
