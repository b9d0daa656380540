// Asks for a range of cache lines all at once. Reading or writing lines that
// another core holds would otherwise wait for them one after another.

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
    // Without -mprfchw, the built-in would ask only to read.
    asm volatile("prefetchw (%0)" : : "r"(line));
#else
    __builtin_prefetch(line, 1);
#endif
  }
}

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_PREFETCH_H_
