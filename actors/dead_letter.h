// A message that no handler will see is a dead letter. It is destroyed and
// counted, and its asker gets an error.
//
//   runtime.SubscribeDeadLetters(auditor);  // Its protocol has DeadLetter.

#ifndef PINWHEEL_ACTORS_DEAD_LETTER_H_
#define PINWHEEL_ACTORS_DEAD_LETTER_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "pinwheel/actors/ref.h"

namespace pinwheel {

struct DeadLetter {
  AnyRef target;             // None if it had none, as for a late reply.
  std::string_view message;  // The name of its type, which is never freed.
  absl::Status reason;       // As an asker would get it.
};

// All dead letters of the process, including those for runtimes that have gone.
uint64_t DeadLetterCount();

// Any thread. Counts a message that your own code had to drop, such as one from
// a peer that no actor could take, and tells this loop's subscribers. `message`
// says what it was, and must never be freed: use a string literal.
void ReportDeadLetter(std::string_view message);

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_DEAD_LETTER_H_
