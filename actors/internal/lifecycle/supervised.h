// The child's side of supervision.
//
// When a supervised child's instance ends, the child stays dormant, with its id
// and its mail, and reports that. Its parent's Supervisor decides when it
// starts again. The two may be on different loops, and talk only by
// RunWithActor.

#ifndef PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_SUPERVISED_H_
#define PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_SUPERVISED_H_

#include <cstdint>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "pinwheel/actors/internal/core/attachment.h"
#include "pinwheel/actors/internal/core/local_actor.h"
#include "pinwheel/actors/options.h"

namespace pinwheel::internal {

// It belongs to the child's loop.
class Supervised final : public Attachment {
 public:
  static constexpr AttachmentKind kKind = AttachmentKind::kSupervised;

  Supervised(absl::AnyInvocable<void*()> factory, Restart restart)
      : factory_(std::move(factory)), restart_(restart) {}

  // These take any actor, supervised or not.

  // Whether another instance would follow if this one ended now.
  static bool WillRestart(const ActorCell& cell);
  // Tells the supervisor, once, that the actor and its own supervised children
  // have started, if they have.
  static void ReportIfUp(const LocalActor& actor);
  // Tells the supervisor that the instance has ended.
  static void ReportDown(const LocalActor& actor);

  // Makes the next instance, from copies of the spawn's arguments.
  void* NewInstance();
  // This instance ends because a sibling did.
  void MarkStoppedForSibling() { halted_ = true; }
  uint32_t starts() const { return starts_; }

 private:
  absl::AnyInvocable<void*()> factory_;
  const Restart restart_;
  uint32_t starts_ = 0;
  bool halted_ = false;
  bool reported_up_ = false;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_SUPERVISED_H_
