// The children of one actor, in the order of their spawning, and how they are
// sent away: one by one in reverse, except that a long run of one class goes
// together.

#ifndef PINWHEEL_ACTORS_INTERNAL_CHILDREN_H_
#define PINWHEEL_ACTORS_INTERNAL_CHILDREN_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "pinwheel/actors/internal/id.h"

namespace pinwheel::internal {

class Host;
struct ActorClass;
struct Birth;
struct Resident;

class Children {
 public:
  enum class Manner : uint8_t { kKeep, kDrain, kStop };

  // A run of more than this many goes together.
  static constexpr size_t kLongRun = 256;

  void Add(const Resident& parent, const Birth& birth);
  void OnGone(const Resident& parent, bool daemon);
  // When none is left, calls FinishStop or EndDrain, perhaps within this call.
  void Dismiss(const Resident& parent, Manner manner);

  uint32_t count() const { return count_; }
  bool only_daemons() const { return count_ == daemons_; }
  bool dismissing() const { return manner_ != Manner::kKeep; }

  bool together = false;

 private:
  void Advance(const Resident& parent);
  void DropGoneFromBack(const Resident& parent, std::vector<ActorId>& entries);
  size_t NextBatchSize() const;
  void Compact();

  // Those that have gone are removed lazily. kIdFlag marks one that is of the
  // same class as the one before it.
  std::vector<ActorId> ids_;
  std::vector<ActorId> leaving_;
  const ActorClass* last_type_ = nullptr;
  uint32_t count_ = 0;  // Those whose end has not been reported.
  uint32_t daemons_ = 0;
  uint32_t fences_ = 0;  // Round trips under way. See DropGoneFromBack.
  Manner manner_ = Manner::kKeep;
};

// Reports the end of an actor of this loop.
void TellParent(Host& host, ActorId parent, ActorId child, bool daemon,
                bool supervised);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CHILDREN_H_
