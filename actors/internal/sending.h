// The way into another loop that bypasses the outbox.

#ifndef PINWHEEL_ACTORS_INTERNAL_SENDING_H_
#define PINWHEEL_ACTORS_INTERNAL_SENDING_H_

#include <cstdint>

#include "pinwheel/mailbox/batch.h"

namespace pinwheel::internal {

// Enqueues at once, and so ahead of what this thread has yet to publish.
// Returns Inbox::SampleDepth.
uint64_t SendBatchNow(uint32_t loop, const mailbox::Batch& batch);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_SENDING_H_
