#include "pinwheel/mailbox/pool.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "pinwheel/mailbox/heap.h"

// Null unless the program has AddressSanitizer, however this file was compiled.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] int __asan_address_is_poisoned(const volatile void*);

namespace pinwheel::mailbox {
namespace {

// Under AddressSanitizer every block is really freed, so misuse is reported.
bool Recycles() { return __asan_address_is_poisoned == nullptr; }

constexpr size_t kListBytes = size_t{64} * 1024;
constexpr size_t kMaxSharedLists = 64;

constinit thread_local bool thread_is_exiting = false;

}  // namespace

// Full free lists of one size class, shared by all threads.
class Pool::SharedCache {
 public:
  static SharedCache& For(size_t size_class) {
    static auto* const caches = new std::array<SharedCache, kClasses>;
    return (*caches)[size_class];
  }

  Block* Take() {
    const std::lock_guard lock(mutex_);
    return count_ == 0 ? nullptr : full_[--count_];
  }

  void Give(Block* list) {
    {
      const std::lock_guard lock(mutex_);
      if (count_ < kMaxSharedLists) {
        full_[count_++] = list;
        return;
      }
    }
    Release(list);
    NoteSurplus(kListBytes);
  }

 private:
  std::mutex mutex_;
  size_t count_ = 0;
  std::array<Block*, kMaxSharedLists> full_;
};

// Holds one spare full list for each size class, in addition to `lists_`.
// Without it, a thread that allocates and frees around the point where its list
// becomes full or empty would lock the shared cache each time.
class Pool::ThreadCache {
 public:
  ~ThreadCache() {
    thread_is_exiting = true;
    for (size_t size_class = 0; size_class < kClasses; ++size_class) {
      Release(std::exchange(lists_[size_class], {}).head);
      Release(full[size_class]);
    }
  }

  static ThreadCache& OfThisThread() {
    thread_local ThreadCache cache;
    return cache;
  }

  std::array<Block*, kClasses> full = {};
  // After the shared cache is found empty, this many blocks come from operator
  // new before it is tried again, to avoid taking its lock each time.
  std::array<uint16_t, kClasses> allocations_until_retry = {};
};

size_t Pool::ListLength(size_t size_class) {
  return std::min<size_t>(kListBytes / BytesOf(size_class), 1024);
}

void Pool::Release(Block* list) {
  while (list != nullptr) ::operator delete(std::exchange(list, list->next));
}

void* Pool::Refill(size_t size_class) {
  if (Recycles() && !thread_is_exiting) {
    ThreadCache& cache = ThreadCache::OfThisThread();
    Block* full = std::exchange(cache.full[size_class], nullptr);
    if (full == nullptr && cache.allocations_until_retry[size_class]-- == 0) {
      full = SharedCache::For(size_class).Take();
      cache.allocations_until_retry[size_class] =
          full ? 0 : ListLength(size_class) / 8;
    }
    if (full != nullptr) {
      lists_[size_class] = {.head = full->next, .capacity_left = 1};
      return full;
    }
  }
  return ::operator new(BytesOf(size_class));
}

void Pool::Spill(void* memory, size_t size_class) {
  if (!Recycles() || thread_is_exiting) return ::operator delete(memory);
  FreeList& list = lists_[size_class];
  Block*& spare = ThreadCache::OfThisThread().full[size_class];
  if (list.head != nullptr) {
    if (spare != nullptr) SharedCache::For(size_class).Give(spare);
    spare = list.head;
  }
  list = {.head = new (memory) Block{nullptr},
          .capacity_left = ListLength(size_class) - 1};
}

}  // namespace pinwheel::mailbox
