#include "pinwheel/examples/kv_service/table.h"

#include <sys/mman.h>

#include <new>
#include <utility>

namespace kv {
namespace {

// Over small pages, nearly every look-up would also miss the TLB.
void AskForHugePages(void* memory, size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20;
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr) {
    madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
}

}  // namespace

void Entry::Deleter::operator()(Entry* entry) const {
  entry->~Entry();
  ::operator delete(entry);
}

Entry::Owner Entry::Make(std::string_view key, std::string_view value) {
  const bool is_long = value.size() > kLongestInlineValue;
  const size_t room = is_long ? 0 : value.size();
  Owner entry(new (::operator new(sizeof(Entry) + key.size() + room)) Entry);
  entry->key_size_ = key.copy(entry->bytes(), key.size());
  entry->value_room_ = room;
  if (is_long) {
    entry->shared_value_ = std::make_shared<const std::string>(value);
  } else {
    entry->Overwrite(value);
  }
  return entry;
}

bool Entry::Overwrite(std::string_view value) {
  if (shared_value_ != nullptr || value.size() > value_room_ ||
      value.size() + 16 < value_room_ / 2U) {
    return false;
  }
  value_size_ = value.copy(bytes() + key_size_, value.size());
  return true;
}

void Table::Insert(Slot& empty, uint64_t hash, Entry::Owner entry) {
  empty = {hash, std::move(entry)};
  if (++size_ > slots_.size() / 8 * 5) Resize(slots_.size() * 2);
}

// Each later slot of the run moves into the gap, unless that would put it ahead
// of its home.
void Table::Erase(Slot& slot) {
  slot.entry = nullptr;
  size_t gap = &slot - slots_.data();
  for (size_t i = (gap + 1) & mask_; slots_[i].entry; i = (i + 1) & mask_) {
    if (((i - slots_[i].hash) & mask_) < ((i - gap) & mask_)) continue;
    slots_[std::exchange(gap, i)] = std::move(slots_[i]);
  }
  if (--size_ < slots_.size() / 16 && slots_.size() > kFewestSlots) {
    Resize(slots_.size() / 2);
  }
}

void Table::Resize(size_t slots) {
  std::vector<Slot> fresh;
  fresh.reserve(slots);
  AskForHugePages(fresh.data(), slots * sizeof(Slot));
  fresh.resize(slots);
  std::vector<Slot> old = std::exchange(slots_, std::move(fresh));
  mask_ = slots - 1;
  for (Slot& slot : old) {
    if (!slot.entry) continue;
    size_t i = slot.hash & mask_;
    while (slots_[i].entry) i = (i + 1) & mask_;
    slots_[i] = std::move(slot);
  }
}

}  // namespace kv
