// The children of one actor, in the order in which they were spawned, and the
// order in which they are told to end. They go one by one, the newest first,
// except that a long run of children of one class goes together.

#ifndef PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_CHILDREN_H_
#define PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_CHILDREN_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/attachment.h"
#include "pinwheel/actors/internal/core/local_actor.h"

namespace pinwheel::internal {

// A way to end an actor's children: by stopping them, or by draining them.
struct EndPolicy {
  void (*end_child)(ActorId child);
  void (*on_none_left)(const LocalActor& parent);
};

// It belongs to the parent's loop.
class Children final : public Attachment {
 public:
  static constexpr AttachmentKind kKind = AttachmentKind::kChildren;
  // A run of more than this many goes together.
  static constexpr size_t kLongRun = 256;

  // Ends all children, including any that are added meanwhile. It replaces a
  // policy that was given before. `on_none_left` may come within this call.
  static void EndAll(const LocalActor& parent, const EndPolicy& policy);
  // The children whose end the parent has not heard of.
  static uint32_t CountIn(const ActorCell& parent) {
    const Children* children = parent.Find<Children>();
    return children != nullptr ? children->count_ : 0;
  }

  void Add(const LocalActor& parent, ActorId child, const ActorClass& type,
           bool daemon);
  void OnChildGone(const LocalActor& parent, bool daemon);
  void SetEndTogether(bool together) { end_together_ = together; }

  bool only_daemons() const { return count_ == daemons_; }
  bool ending() const { return policy_ != nullptr; }

 private:
  // Whether a child is of the same class as the one before it.
  enum class ContinuesRun : bool { kNo, kYes };
  using Entry = FlaggedId<ContinuesRun>;

  void Advance(const LocalActor& parent);
  void DropGoneFromBack(const LocalActor& parent, std::vector<Entry>& entries);
  size_t NextGroupSize() const;
  void Compact();

  // Children that have gone are removed from these lazily.
  std::vector<Entry> waiting_;
  std::vector<Entry> leaving_;  // These have been told to end.
  const ActorClass* last_type_ = nullptr;
  const EndPolicy* policy_ = nullptr;
  uint32_t count_ = 0;
  uint32_t daemons_ = 0;
  uint32_t round_trips_ = 0;  // See DropGoneFromBack.
  bool end_together_ = false;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_CHILDREN_H_
