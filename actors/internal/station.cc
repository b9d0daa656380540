#include "pinwheel/actors/internal/station.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_cat.h"

namespace pinwheel::internal {
namespace {

// Never issued: a slot that reaches it is not used again.
constexpr uint32_t kLastGeneration = GenerationOf(kGenerationMask);

constinit std::mutex creation_mutex;

void MoveLast(size_t count, std::vector<ActorId>& from,
              std::vector<ActorId>& to) {
  const size_t kept = from.size() - std::min(count, from.size());
  to.insert(to.end(), from.begin() + kept, from.end());
  from.resize(kept);
}

}  // namespace

Station& Station::Create(uint32_t index) {
  const std::lock_guard lock(creation_mutex);
  if (stations_[index] == nullptr) stations_[index] = new Station(index);
  return *stations_[index];
}

Station::Station(uint32_t index) : index_(index) {
  AddChunkFor(0);
  slot(0).tag.set(kLastGeneration | Slot::kDetour);
}

// Mapped directly, so that the parts which are never written take no memory.
void Station::AddChunkFor(uint32_t slot_index) {
  Chunk*& chunk = chunks_[slot_index / kChunkSlots];
  if (chunk != nullptr) return;
  void* memory = mmap(nullptr, sizeof(Chunk), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  chunk = static_cast<Chunk*>(memory);
  // A table that is growing will soon use them, and one call costs less than a
  // fault for each page. An older kernel refuses, and faults.
  if (slot_index != 0)
    madvise(memory, sizeof(chunk->slots), MADV_POPULATE_WRITE);
}

ActorId Station::IdAt(uint32_t slot_index) const {
  const ActorId position = MakeId(index_, slot_index, 0);
  return position | GenerationOf(slot(position).tag.get());
}

uint32_t Station::end() {
  const std::lock_guard lock(mutex_);
  return end_;
}

void Station::TakeIds(size_t count, std::vector<ActorId>& ids) {
  const std::lock_guard lock(mutex_);
  if (!unused_.empty()) return MoveLast(count, unused_, ids);
  while (ids.size() < count && end_ < kMaxSlots) {
    AddChunkFor(end_);
    if (const ActorId id = Retire(IdAt(end_++))) ids.push_back(id);
  }
  if (ids.empty()) throw std::length_error("a loop has 16 million actors");
  // They are used from the back, and neighbours are best used in order.
  std::reverse(ids.begin(), ids.end());
}

void Station::GiveIds(size_t count, std::vector<ActorId>& ids) {
  const std::lock_guard lock(mutex_);
  MoveLast(count, ids, unused_);
}

ActorId Station::Retire(ActorId id) {
  if (GenerationOf(id) != kLastGeneration) id += kGenerationStep;
  Slot& entry = slot(id);
  entry.tag.set(static_cast<uint32_t>(id) | Slot::kDetour);
  entry.limit.set(settings.mailbox_limit.get());
  entry.overflow.set(Overflow::kSlowSenders);
  return GenerationOf(id) == kLastGeneration ? 0 : id;
}

void Station::Reset() {
  const std::lock_guard lock(mutex_);
  for (; end_ > 1; --end_) {
    const ActorId id = IdAt(end_ - 1);
    Retire(id);
    slot(id).backlog.set(0);
    slot(id).crowded = false;
    extras(id).forgotten = GenerationOf(id);
  }
  unused_ = std::vector<ActorId>();
  names_.clear();
  name_count_ = 0;
  settings.driver.set(nullptr);
}

void Station::SetName(ActorId id, std::string name) {
  const std::lock_guard lock(mutex_);
  names_[id] = std::move(name);
  name_count_ = names_.size();
}

void Station::EraseName(ActorId id) {
  if (name_count_ == 0) return;
  const std::lock_guard lock(mutex_);
  names_.erase(id);
  name_count_ = names_.size();
}

std::string Station::NameOf(ActorId id) {
  const std::lock_guard lock(mutex_);
  const auto found = names_.find(id);
  return found == names_.end() ? "" : found->second;
}

std::string Describe(ActorId id) {
  if (id == 0) return "no actor";
  Station& station = Station::Of(id);
  const ActorClass* type = station.slot(id).type.get();
  std::string text(type != nullptr && IsAlive(id) ? type->name : "actor");
  if (const std::string name = station.NameOf(id); !name.empty()) {
    absl::StrAppend(&text, " \"", name, "\"");
  }
  return absl::StrCat(text, " <", station.settings.position.get(), ".",
                      SlotOf(id), ">");
}

}  // namespace pinwheel::internal
