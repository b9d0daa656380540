// What happens to a message that no handler will see. Any thread may call
// these.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_DEAD_LETTERS_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_DEAD_LETTERS_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/mail.h"

namespace pinwheel::internal {

// The error that the message's asker gets.
absl::Status ErrorFor(ActorId target, DeadLetterReason reason);

// Counts a dead letter, and tells the observer of this thread's loop. `message`
// is the name of its type, and is never freed.
void RecordDeadLetter(ActorId target, std::string_view message,
                      DeadLetterReason reason);
// How many the process has recorded.
uint64_t RecordedDeadLetters();

// Destroys mail. A message becomes a dead letter, and its asker gets an error.
// Returns whether there was an asker.
bool Discard(OwnedEnvelope mail, DeadLetterReason reason);
// The `drop` of a message's type, for when its loop has closed.
void DropMessage(Envelope& mail);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_DEAD_LETTERS_H_
