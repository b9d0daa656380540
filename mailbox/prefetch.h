// Prefetches a range of cache lines. When another core holds the lines, this
// lets their transfers overlap, where plain reads or writes would wait for each
// in turn.

#ifndef PINWHEEL_MAILBOX_PREFETCH_H_
#define PINWHEEL_MAILBOX_PREFETCH_H_

#include <cstddef>

namespace pinwheel::mailbox {

inline constexpr size_t kCacheLine = 64;

inline void PrefetchToRead(const void* memory, size_t bytes) {
  for (size_t offset = 0; offset < bytes; offset += kCacheLine) {
    __builtin_prefetch(static_cast<const char*>(memory) + offset);
  }
}

inline void PrefetchToWrite(const void* memory, size_t bytes) {
  for (size_t offset = 0; offset < bytes; offset += kCacheLine) {
    const char* line = static_cast<const char*>(memory) + offset;
#if defined(__x86_64__)
    // Without -mprfchw, __builtin_prefetch would emit a prefetch for reading.
    asm volatile("prefetchw (%0)" : : "r"(line));
#else
    __builtin_prefetch(line, 1);
#endif
  }
}

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_PREFETCH_H_
