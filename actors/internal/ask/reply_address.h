// Where a reply should go, in 64 bits:
//
//   inbox (10 bits) | a handle in that loop's reply table (54)
//
// A thread that is blocked in an ask has no loop. Its address has a serial
// number instead, and a handle index that no table ever issues.

#ifndef PINWHEEL_ACTORS_INTERNAL_ASK_REPLY_ADDRESS_H_
#define PINWHEEL_ACTORS_INTERNAL_ASK_REPLY_ADDRESS_H_

#include <compare>
#include <cstdint>

#include "pinwheel/actors/internal/core/actor_id.h"

namespace pinwheel::internal {

class ReplyAddress {
 public:
  // Nobody waits for a reply.
  constexpr ReplyAddress() = default;
  constexpr ReplyAddress(uint32_t inbox, uint64_t handle)
      : bits_((uint64_t{inbox} << kInboxShift) | handle) {}

  static constexpr ReplyAddress OfBlockedThread(uint64_t serial) {
    return {static_cast<uint32_t>(serial >> kIndexShift),
            kUnissuedIndex | (serial % (uint64_t{1} << kIndexShift))};
  }

  // For the target of an envelope.
  static constexpr ReplyAddress FromBits(uint64_t bits) { return {0, bits}; }
  constexpr uint64_t bits() const { return bits_; }

  constexpr uint32_t inbox() const { return bits_ >> kInboxShift; }
  constexpr bool is_blocked_thread() const {
    return (bits_ & kUnissuedIndex) == kUnissuedIndex;
  }

  constexpr explicit operator bool() const { return bits_ != 0; }
  friend constexpr auto operator<=>(ReplyAddress, ReplyAddress) = default;

 private:
  static constexpr int kInboxShift = ActorId::kInboxShift;
  // A HandleTable keeps its index in these bits, and never sets them all.
  static constexpr int kIndexShift = 30;
  static constexpr uint64_t kUnissuedIndex =
      (uint64_t{1} << kInboxShift) - (uint64_t{1} << kIndexShift);

  uint64_t bits_ = 0;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_ASK_REPLY_ADDRESS_H_
