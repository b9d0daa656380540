// Returns memory to the kernel after a burst of messages.
//
// glibc shrinks a heap only from its top, and the blocks that the pool keeps
// tend to lie there. Without an explicit trim, a process would stay at its peak
// size.

#ifndef PINWHEEL_MAILBOX_HEAP_H_
#define PINWHEEL_MAILBOX_HEAP_H_

#include <cstddef>

namespace pinwheel::mailbox {

// Records that the pool has freed `bytes` because its caches were full.
void NoteSurplus(size_t bytes);

// Trims the heap if NoteSurplus has recorded enough. Call it only from an idle
// thread: it takes about a millisecond for each 10 MiB returned.
void TrimHeapAfterBurst();

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_HEAP_H_
