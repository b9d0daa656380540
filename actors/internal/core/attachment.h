// State that a part above the core keeps for one actor. The core stores it and
// destroys it, and knows nothing else of it. Each kind has one class, which
// only its own module can see or change:
//
//   class Watchers final : public Attachment {
//    public:
//     static constexpr AttachmentKind kKind = AttachmentKind::kWatchers;
//   };
//
//   actor.cell.FindOrAttach<Watchers>().Add(watcher);

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_ATTACHMENT_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_ATTACHMENT_H_

#include <cstddef>
#include <cstdint>

#include "pinwheel/mailbox/pool.h"

namespace pinwheel::internal {

enum class AttachmentKind : uint8_t {
  // These end with each instance of the actor.
  kSupervisor,
  kDrain,
  // These last through restarts.
  kChildren,
  kSupervised,
  kWatchers,
  kFlow,
};

inline constexpr size_t kAttachmentKinds =
    static_cast<size_t>(AttachmentKind::kFlow) + 1;

class Attachment : public mailbox::Pooled {
 public:
  Attachment() = default;
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  virtual ~Attachment() = default;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_ATTACHMENT_H_
