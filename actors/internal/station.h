// The tables behind one inbox index: slots, names and awaited replies.
//
// A station serves one loop after another and is never freed. So any id that
// was ever issued leads to valid memory, on any thread, and its generation is
// never issued again.

#ifndef PINWHEEL_ACTORS_INTERNAL_STATION_H_
#define PINWHEEL_ACTORS_INTERNAL_STATION_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "pinwheel/actors/internal/id.h"
#include "pinwheel/actors/internal/slot.h"
#include "pinwheel/loop/handle_table.h"
#include "pinwheel/mailbox/inbox.h"

namespace pinwheel {

class LoopDriver;

namespace internal {

class PendingReply;

class Station {
 public:
  // What the runtime that uses the station has chosen.
  struct Settings {
    Published<int> position;  // The loop's number in its runtime.
    Published<uint32_t> mailbox_limit;
    Published<uint32_t> hard_limit;
    Published<uint64_t> hard_limit_bytes;
    Published<LoopDriver*> driver;  // Null for threads.
  };

  static Station& At(uint32_t index) {
    Station* station = stations_[index].load(std::memory_order_acquire);
    return station != nullptr ? *station : Create(index);
  }
  static Station& Of(uint64_t address) { return At(LoopOf(address)); }

  // Slot zero holds no actor, and stands for the loop as a whole.
  Slot& slot(ActorId id) const { return ChunkOf(id).slots[Offset(id)]; }
  SlotExtras& extras(ActorId id) const {
    return ChunkOf(id).extras[Offset(id)];
  }
  // The id of whatever is in a slot now.
  ActorId IdAt(uint32_t slot_index) const;
  // No slot at or past this one is in use.
  uint32_t end();

  // Moves up to `count` unused ids to `ids`, and at least one. Throws
  // std::length_error if there is none.
  void TakeIds(size_t count, std::vector<ActorId>& ids);
  void GiveIds(size_t count, std::vector<ActorId>& ids);
  // Ends a generation. Returns the slot's next id, or zero if it has none left.
  ActorId Retire(ActorId id);
  // Makes every id stale, for the next loop.
  void Reset();

  void SetName(ActorId id, std::string name);
  void EraseName(ActorId id);
  std::string NameOf(ActorId id);

  Settings settings;
  // Belongs to the loop's thread.
  HandleTable<PendingReply> replies;

 private:
  static constexpr uint32_t kChunkSlots = 4096;

  struct Chunk {
    Slot slots[kChunkSlots];
    SlotExtras extras[kChunkSlots];
  };

  static Station& Create(uint32_t index);
  explicit Station(uint32_t index);

  static uint32_t Offset(ActorId id) { return SlotOf(id) % kChunkSlots; }
  Chunk& ChunkOf(ActorId id) const {
    return *chunks_[SlotOf(id) / kChunkSlots];
  }
  void AddChunkFor(uint32_t slot_index);

  static inline constinit std::array<std::atomic<Station*>,
                                     mailbox::Inbox::kMaxInboxes>
      stations_ = {};

  // An entry is written before any id in its chunk is issued.
  std::array<Chunk*, kMaxSlots / kChunkSlots> chunks_ = {};
  const uint32_t index_;
  std::atomic<size_t> name_count_ = 0;

  std::mutex mutex_;
  uint32_t end_ = 1;
  std::vector<ActorId> unused_;
  std::map<ActorId, std::string> names_;
};

// Any thread. An actor counts as alive from its spawn to its final stop.
inline bool IsAlive(ActorId id) { return Station::Of(id).slot(id).Holds(id); }

// Any thread: `Worker "name" <loop.slot>`.
std::string Describe(ActorId id);

}  // namespace internal
}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_INTERNAL_STATION_H_
