// Mail that is sent within a trace travels in a wrapper that holds the context.

#ifndef PINWHEEL_ACTORS_INTERNAL_TRACED_H_
#define PINWHEEL_ACTORS_INTERNAL_TRACED_H_

#include "pinwheel/mailbox/owned_envelope.h"

namespace pinwheel::internal {

// Each gives the letter back as it is if there is nothing to do.
mailbox::OwnedEnvelope WithCurrentTrace(mailbox::OwnedEnvelope mail);
mailbox::OwnedEnvelope WithoutTrace(mailbox::OwnedEnvelope mail);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_TRACED_H_
