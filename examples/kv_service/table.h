// A hash table of keys and values.
//
// A look-up in a large table waits for memory twice: for the slot, and for the
// entry. This table lets a batch start both loads for many keys ahead of time,
// which a general container does not.

#ifndef PINWHEEL_EXAMPLES_KV_SERVICE_TABLE_H_
#define PINWHEEL_EXAMPLES_KV_SERVICE_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/hash/hash.h"
#include "absl/strings/string_view.h"

namespace kv {

// It differs from one process to the next.
inline uint64_t HashOf(std::string_view key) {
  return absl::HashOf(absl::string_view(key.data(), key.size()));
}

// One allocation: this header, the key, and the value if that is short.
class Entry {
 public:
  static constexpr size_t kLongestInlineValue = 1024;

  struct Deleter {
    void operator()(Entry* entry) const;
  };
  using Owner = std::unique_ptr<Entry, Deleter>;

  static Owner Make(std::string_view key, std::string_view value);

  std::string_view key() const { return {bytes(), key_size_}; }
  std::string_view value() const {
    if (shared_value_ != nullptr) return *shared_value_;
    return {bytes() + key_size_, value_size_};
  }
  // Null for a short value.
  const std::shared_ptr<const std::string>& shared_value() const {
    return shared_value_;
  }
  // Returns false, and changes nothing, unless the value suits the space.
  bool Overwrite(std::string_view value);

  // In milliseconds of the loop's clock. Zero means never.
  int64_t expiry = 0;

 private:
  Entry() = default;
  const char* bytes() const { return reinterpret_cast<const char*>(this + 1); }
  char* bytes() { return reinterpret_cast<char*>(this + 1); }

  std::shared_ptr<const std::string> shared_value_;
  uint32_t key_size_ = 0;
  uint16_t value_size_ = 0;
  uint16_t value_room_ = 0;
};

// Open addressing with linear probing. A slot is valid until the next Insert or
// Erase.
class Table {
 public:
  struct Slot {
    uint64_t hash = 0;
    Entry::Owner entry;
  };

  size_t size() const { return size_; }

  void PrefetchSlot(uint64_t hash) const {
    __builtin_prefetch(&slots_[hash & mask_]);
  }
  void PrefetchEntry(uint64_t hash) const {
    for (size_t i = hash & mask_; slots_[i].entry; i = (i + 1) & mask_) {
      if (slots_[i].hash != hash) continue;
      const auto* entry = reinterpret_cast<const char*>(slots_[i].entry.get());
      __builtin_prefetch(entry);
      __builtin_prefetch(entry + sizeof(Entry) + 24);
      return;
    }
  }

  // The key's slot, or else the empty one in which it belongs.
  Slot& Find(uint64_t hash, std::string_view key) {
    for (size_t i = hash & mask_;; i = (i + 1) & mask_) {
      Slot& slot = slots_[i];
      if (!slot.entry || (slot.hash == hash && slot.entry->key() == key)) {
        return slot;
      }
    }
  }
  void Insert(Slot& empty, uint64_t hash, Entry::Owner entry);
  void Erase(Slot& slot);

 private:
  static constexpr size_t kFewestSlots = 64;

  void Resize(size_t slots);

  std::vector<Slot> slots_ = std::vector<Slot>(kFewestSlots);
  size_t mask_ = kFewestSlots - 1;
  size_t size_ = 0;
};

}  // namespace kv

#endif  // PINWHEEL_EXAMPLES_KV_SERVICE_TABLE_H_
