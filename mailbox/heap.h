// Gives the memory of a burst back to the kernel.
//
// glibc shrinks a heap only from its top, where the blocks that the pool keeps
// tend to lie, so without this a process would stay as large as its worst
// moment.

#ifndef PINWHEEL_MAILBOX_HEAP_H_
#define PINWHEEL_MAILBOX_HEAP_H_

#include <cstddef>

namespace pinwheel::mailbox {

// Counts memory that was freed because no thread had a use for it.
void NoteSurplus(size_t bytes);

// Trims the heap if the surplus is large enough. For a thread with nothing to
// do: it takes about a millisecond for each 10 MiB returned.
void TrimHeapAfterBurst();

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_HEAP_H_
