// A fixed-size block from the pool, which stores envelopes one after another.

#ifndef PINWHEEL_MAILBOX_PAGE_H_
#define PINWHEEL_MAILBOX_PAGE_H_

#include <cstddef>

#include "pinwheel/mailbox/envelope.h"
#include "pinwheel/mailbox/pool.h"

namespace pinwheel::mailbox {

// Calls `visit` on each envelope in a range. `visit` may run, drop or move it.
template <typename F>
void ForEachEnvelope(std::byte* begin, const std::byte* end, F visit) {
  while (begin != end) {
    auto* envelope = reinterpret_cast<Envelope*>(begin);
    begin += envelope->type->bytes;
    visit(*envelope);
  }
}

struct Page : Pooled {
  // User-provided, so that `data` is never zeroed.
  Page() {}  // NOLINT(modernize-use-equals-default)

  std::byte* begin() { return data; }
  std::byte* limit() { return data + sizeof(data); }

  Page* next = nullptr;
  // Where the envelopes stop. Null while the page is still being written.
  std::byte* end = nullptr;
  std::byte data[kPageBytes - (2 * sizeof(void*))];
};

static_assert(sizeof(Page) == kPageBytes);

// A range of bytes in a page. Usually it is the free space of the page that is
// being written.
struct Cursor {
  bool Fits(size_t bytes) const {
    return static_cast<size_t>(limit - next) >= bytes;
  }
  void* Take(size_t bytes) { return std::exchange(next, next + bytes); }

  std::byte* next = nullptr;
  std::byte* limit = nullptr;
};

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_PAGE_H_
