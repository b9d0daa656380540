// Maps handles to pointers, so that a handle can safely outlive its object.
//
// A handle is an index and a generation, 54 bits in all, and is never zero. An
// index whose generations are used up is retired, so no handle ever repeats.

#ifndef PINWHEEL_LOOP_HANDLE_TABLE_H_
#define PINWHEEL_LOOP_HANDLE_TABLE_H_

#include <cstdint>
#include <stdexcept>
#include <vector>

namespace pinwheel {

template <typename T>
class HandleTable {
 public:
  static constexpr int kHandleBits = 54;

  uint64_t Add(T* object) {
    if (free_ == kNone) [[unlikely]] {
      Grow();
    }
    const uint32_t index = free_;
    Entry& entry = entries_[index];
    free_ = entry.next_free;
    entry.object = object;
    ++size_;
    return (uint64_t{index} << kGenerationBits) | entry.generation;
  }

  // Null if the handle has been removed, or is zero.
  T* Find(uint64_t handle) const {
    const uint32_t index = IndexOf(handle);
    if (index >= entries_.size()) return nullptr;
    const Entry& entry = entries_[index];
    return entry.generation == (handle & kLastGeneration) ? entry.object
                                                          : nullptr;
  }

  // The handle must be live.
  void Remove(uint64_t handle) {
    const uint32_t index = IndexOf(handle);
    Entry& entry = entries_[index];
    entry.object = nullptr;
    --size_;
    if (++entry.generation > kLastGeneration) return;
    entry.next_free = free_;
    free_ = index;
  }

  size_t size() const { return size_; }

  // `visit` may remove entries.
  template <typename F>
  void ForEach(F visit) {
    for (size_t index = 0; size_ > 0 && index < entries_.size(); ++index) {
      if (T* object = entries_[index].object) visit(*object);
    }
  }

 private:
  static constexpr int kGenerationBits = 30;
  static constexpr uint32_t kLastGeneration = (1U << kGenerationBits) - 1;
  static constexpr uint32_t kNone = (1U << (kHandleBits - kGenerationBits)) - 1;

  struct Entry {
    T* object = nullptr;
    uint32_t generation = 1;
    uint32_t next_free = kNone;
  };

  // Ignores the bits above kHandleBits, which the caller may use for a tag.
  static uint32_t IndexOf(uint64_t handle) {
    return (handle >> kGenerationBits) & kNone;
  }

  void Grow() {
    if (entries_.size() == kNone) {
      throw std::length_error("a loop has 16 million handles of one kind");
    }
    free_ = entries_.size();
    entries_.emplace_back();
  }

  std::vector<Entry> entries_;
  uint32_t free_ = kNone;
  size_t size_ = 0;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_HANDLE_TABLE_H_
