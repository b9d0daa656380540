// A program that uses ThreadSanitizer may link a build of Pinwheel that is not
// instrumented. The sanitizer then cannot see an inbox's atomic operations, and
// would report every message as a data race. These annotations tell it about
// the synchronisation. In an instrumented build they do nothing, so that the
// sanitizer checks the real atomics.

#ifndef PINWHEEL_MAILBOX_THREAD_SANITIZER_H_
#define PINWHEEL_MAILBOX_THREAD_SANITIZER_H_

// Null unless the program has ThreadSanitizer.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak]] void __tsan_acquire(void* address);
extern "C" [[gnu::weak]] void __tsan_release(void* address);
// NOLINTEND(readability-identifier-naming)

namespace pinwheel::mailbox {

#if defined(__SANITIZE_THREAD__)
inline constexpr bool kInstrumented = true;
#elif defined(__has_feature)
inline constexpr bool kInstrumented = __has_feature(thread_sanitizer);
#else
inline constexpr bool kInstrumented = false;
#endif

inline void NoteAcquire(void* address) {
  if (!kInstrumented && __tsan_acquire != nullptr) __tsan_acquire(address);
}
inline void NoteRelease(void* address) {
  if (!kInstrumented && __tsan_release != nullptr) __tsan_release(address);
}

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_THREAD_SANITIZER_H_
