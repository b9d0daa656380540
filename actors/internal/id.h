// The 64-bit addresses of actors and of awaited replies.
//
//   ActorId:  loop (10 bits) | slot (24) | generation (29) | flag (1)
//   ReplyTo:  loop (10 bits) | a handle of that loop's reply table (54)
//
// "Loop" is the index of an inbox, which is unique in the process. Zero
// addresses nothing.

#ifndef PINWHEEL_ACTORS_INTERNAL_ID_H_
#define PINWHEEL_ACTORS_INTERNAL_ID_H_

#include <cstdint>

namespace pinwheel::internal {

using ActorId = uint64_t;
using ReplyTo = uint64_t;

inline constexpr int kLoopShift = 54;
inline constexpr int kSlotShift = 30;
inline constexpr uint32_t kMaxSlots = 1U << (kLoopShift - kSlotShift);
inline constexpr uint64_t kGenerationMask = (1U << kSlotShift) - 1;
inline constexpr uint64_t kGenerationStep = 2;
// Clear in an actor's id. Each holder of an id may give it a meaning.
inline constexpr uint64_t kIdFlag = 1;

constexpr uint32_t LoopOf(uint64_t address) { return address >> kLoopShift; }
constexpr uint32_t SlotOf(ActorId id) { return (id >> kSlotShift) % kMaxSlots; }
constexpr uint32_t GenerationOf(ActorId id) {
  return id & kGenerationMask & ~kIdFlag;
}
constexpr ActorId MakeId(uint32_t loop, uint32_t slot, uint32_t generation) {
  return (uint64_t{loop} << kLoopShift) | (uint64_t{slot} << kSlotShift) |
         generation;
}

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_ID_H_
