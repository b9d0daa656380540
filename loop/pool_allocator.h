// Recycled memory for small objects that are created and destroyed often, such
// as once for each request. It comes from the calling thread's free lists,
// which usually needs no lock, and any thread may free it.
//
//   struct Request : PoolAllocated { ... };
//   auto request = std::make_unique<Request>();
//
//   std::vector<int, PoolAllocator<int>> numbers;

#ifndef PINWHEEL_LOOP_POOL_ALLOCATOR_H_
#define PINWHEEL_LOOP_POOL_ALLOCATOR_H_

#include <cstddef>
#include <cstdint>
#include <new>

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

  PoolAllocator() = default;
  // Node-based containers and std::allocate_shared convert their allocator to
  // one for an internal type.
  template <typename U>
  // NOLINTNEXTLINE(google-explicit-constructor)
  PoolAllocator(const PoolAllocator<U>& /*other*/) noexcept {}

  static T* allocate(size_t count) {
    static_assert(alignof(T) <= __STDCPP_DEFAULT_NEW_ALIGNMENT__,
                  "PoolAllocator does not support over-aligned types");
    if (count > SIZE_MAX / sizeof(T)) throw std::bad_array_new_length();
    return static_cast<T*>(mailbox::Pool::Allocate(count * sizeof(T)));
  }
  static void deallocate(T* memory, size_t count) {
    mailbox::Pool::Free(memory, count * sizeof(T));
  }
  template <typename U>
  bool operator==(const PoolAllocator<U>& /*other*/) const {
    return true;
  }
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_POOL_ALLOCATOR_H_
