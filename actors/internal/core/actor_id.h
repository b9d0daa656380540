// The address of an actor, in 64 bits:
//
//   inbox (10 bits) | slot (24) | generation (29) | zero (1)
//
// The inbox index names a loop and its ActorTable, and is unique in the
// process. The slot is a place in that table, and the generation tells apart
// the actors that have used the slot. The lowest bit is always zero, so that a
// type which wraps an id can keep one flag of its own there.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_ACTOR_ID_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_ACTOR_ID_H_

#include <compare>
#include <cstdint>

namespace pinwheel::internal {

class ActorId {
 public:
  static constexpr int kInboxShift = 54;
  static constexpr uint32_t kMaxSlots = 1U << 24;
  static constexpr uint32_t kMaxGeneration = (1U << 29) - 1;

  // Names no actor.
  constexpr ActorId() = default;
  constexpr ActorId(uint32_t inbox, uint32_t slot, uint32_t generation)
      : bits_((uint64_t{inbox} << kInboxShift) |
              (uint64_t{slot} << kSlotShift) | (uint64_t{generation} << 1)) {}

  // Slot zero never holds an actor. This id stands for the loop as a whole.
  static constexpr ActorId OfLoop(uint32_t inbox) { return {inbox, 0, 1}; }

  // The mailbox and the loop know no actors, and carry ids as plain numbers.
  // `bits` must have come from bits().
  static constexpr ActorId FromBits(uint64_t bits) {
    ActorId id;
    id.bits_ = bits;
    return id;
  }
  constexpr uint64_t bits() const { return bits_; }

  constexpr uint32_t inbox() const { return bits_ >> kInboxShift; }
  constexpr uint32_t slot() const { return (bits_ >> kSlotShift) % kMaxSlots; }
  constexpr uint32_t generation() const {
    return (bits_ >> 1) & kMaxGeneration;
  }

  constexpr explicit operator bool() const { return bits_ != 0; }
  friend constexpr auto operator<=>(ActorId, ActorId) = default;

 private:
  static constexpr int kSlotShift = 30;

  uint64_t bits_ = 0;
};

// An id and one flag in a single word. `Flag` is an enum with two values, which
// gives the flag its meaning and makes each use a type of its own.
template <typename Flag>
class FlaggedId {
 public:
  constexpr FlaggedId() = default;
  constexpr FlaggedId(ActorId id, Flag flag)
      : bits_(id.bits() | static_cast<bool>(flag)) {}

  static constexpr FlaggedId FromBits(uint64_t bits) {
    FlaggedId flagged;
    flagged.bits_ = bits;
    return flagged;
  }
  constexpr uint64_t bits() const { return bits_; }

  constexpr ActorId id() const {
    return ActorId::FromBits(bits_ & ~uint64_t{1});
  }
  constexpr explicit operator bool() const { return static_cast<bool>(id()); }
  constexpr Flag flag() const { return static_cast<Flag>((bits_ & 1) != 0); }

 private:
  uint64_t bits_ = 0;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_ACTOR_ID_H_
