// Recycled memory for small objects that are made and dropped for each request.
// It comes from free lists of the calling thread, and any thread may free it.
//
//   struct Request : PoolAllocated { ... };
//   std::vector<int, PoolAllocator<int>> numbers;

#ifndef PINWHEEL_LOOP_POOL_ALLOCATOR_H_
#define PINWHEEL_LOOP_POOL_ALLOCATOR_H_

#include <cstddef>

#include "pinwheel/mailbox/pool.h"

namespace pinwheel {

// A base class that makes `new` and `delete` use the pool.
using PoolAllocated = mailbox::Pooled;

// Blocks of up to about 2 KiB are recycled, and so are those of exactly this
// size. Any other goes to the system's allocator.
inline constexpr size_t kPooledBufferBytes = mailbox::kPageBytes;

// A standard allocator. T must not be over-aligned.
template <typename T>
struct PoolAllocator {
  using value_type = T;

  static T* allocate(size_t count) {
    static_assert(alignof(T) <= __STDCPP_DEFAULT_NEW_ALIGNMENT__);
    return static_cast<T*>(mailbox::Pool::Allocate(count * sizeof(T)));
  }
  static void deallocate(T* memory, size_t count) {
    mailbox::Pool::Free(memory, count * sizeof(T));
  }
  bool operator==(const PoolAllocator&) const = default;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_POOL_ALLOCATOR_H_
