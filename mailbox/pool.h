// Recycled memory for pages, owned envelopes, coroutine frames and actors.
//
// Each thread keeps a free list for each size class. A thread that frees more
// than it allocates moves whole lists to a shared cache, from which a thread
// that allocates takes them. So even one-way traffic between threads needs no
// calls to the system allocator. The lists and the shared cache are bounded,
// and blocks that do not fit go back to the system allocator.

#ifndef PINWHEEL_MAILBOX_POOL_H_
#define PINWHEEL_MAILBOX_POOL_H_

#include <cstddef>
#include <cstdint>
#include <new>

namespace pinwheel::mailbox {

inline constexpr size_t kPageBytes = 8192;

class Pool {
 public:
  // Blocks have the alignment of operator new, and any thread may free them.
  static void* Allocate(size_t bytes) {
    if (!IsPooled(bytes)) return ::operator new(bytes);
    FreeList& list = lists_[ClassOf(bytes)];
    Block* block = list.head;
    if (block == nullptr) [[unlikely]] {
      return Refill(ClassOf(bytes));
    }
    list.head = block->next;
    ++list.capacity_left;
    return block;
  }

  static void Free(void* memory, size_t bytes) {
    if (!IsPooled(bytes)) return ::operator delete(memory);
    FreeList& list = lists_[ClassOf(bytes)];
    if (list.capacity_left == 0) [[unlikely]] {
      return Spill(memory, ClassOf(bytes));
    }
    list.head = new (memory) Block{list.head};
    --list.capacity_left;
  }

 private:
  struct Block {
    Block* next;
  };
  struct FreeList {
    Block* head;
    size_t capacity_left;
  };
  class SharedCache;
  class ThreadCache;

  // Class n holds 16n + 8 bytes, which fills a malloc chunk exactly.
  static constexpr size_t kPageClass = 130;
  static constexpr size_t kClasses = kPageClass + 1;
  static constexpr size_t BytesOf(size_t size_class) {
    return size_class == kPageClass ? kPageBytes : (size_class * 16) + 8;
  }
  static constexpr size_t ClassOf(size_t bytes) {
    return bytes == kPageBytes ? kPageClass : (bytes + 7) / 16;
  }
  static constexpr bool IsPooled(size_t bytes) {
    return bytes <= BytesOf(kPageClass - 1) || bytes == kPageBytes;
  }

  static size_t ListLength(size_t size_class);
  static void Release(Block* list);
  static void* Refill(size_t size_class);
  static void Spill(void* memory, size_t size_class);

  static inline constinit thread_local FreeList lists_[kClasses] = {};
};

// A base class that makes `new` and `delete` use the pool.
struct Pooled {
  static void* operator new(size_t bytes) { return Pool::Allocate(bytes); }
  static void operator delete(void* memory, size_t bytes) {
    Pool::Free(memory, bytes);
  }
  static void* operator new(size_t bytes, std::align_val_t alignment) {
    return ::operator new(bytes, alignment);
  }
  static void operator delete(void* memory, std::align_val_t alignment) {
    ::operator delete(memory, alignment);
  }
};

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_POOL_H_
