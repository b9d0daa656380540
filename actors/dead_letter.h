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
  AnyRef target;             // None, for a reply that came too late.
  std::string_view message;  // The name of its type, which is never freed.
  absl::Status reason;       // As an asker would get it.
};

// All dead letters of the process, including those for runtimes that have gone.
uint64_t DeadLetterCount();

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_DEAD_LETTER_H_
