// A message that is sent within a trace travels inside a wrapper, which holds
// the trace's context and restores it around the handler.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_TRACED_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_TRACED_H_

#include "pinwheel/actors/internal/core/mail.h"

namespace pinwheel::internal {

// Gives the message back as it is if the calling code is in no trace.
OwnedEnvelope WithCurrentTrace(OwnedEnvelope mail);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_TRACED_H_
