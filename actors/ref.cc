#include "pinwheel/actors/ref.h"

#include "absl/strings/str_cat.h"
#include "pinwheel/actors/internal/lifecycle/drain.h"
#include "pinwheel/actors/internal/lifecycle/stop.h"

namespace pinwheel {

using internal::ActorTable;

void AnyRef::Stop() const { internal::SendStop(id_); }

void AnyRef::Drain() const { internal::SendDrain(id_); }

absl::Status AnyRef::Join(Duration timeout) const {
  internal::ReplyAddress watcher;
  absl::Status reason = internal::TakeReply<void>(internal::BlockForReply(
      id_, /*request=*/nullptr, timeout, [&](internal::ReplyAddress reply_to) {
        internal::AddWatcher(id_, watcher = reply_to);
      }));
  if (absl::IsDeadlineExceeded(reason)) internal::RemoveWatcher(id_, watcher);
  return reason;
}

size_t AnyRef::backlog() const {
  if (!alive()) return 0;
  const ActorTable& table = ActorTable::Of(id_);
  return size_t{table.cell(id_).backlog()} +
         table.flow_state(id_).reservations.load(std::memory_order_relaxed);
}

int AnyRef::loop() const { return ActorTable::Of(id_).loop_number(); }

// The class is read first. If the actor is still alive after that, the class
// was its own, and not that of the slot's next actor.
absl::Status AnyRef::CheckProtocol(const std::string_view& protocol) const {
  const internal::ActorClass* type =
      ActorTable::Of(id_).cell(id_).actor_class();
  if (type == nullptr || type->protocol == &protocol || !alive())
    return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "the protocol of ", ToString(), " is ", std::string(*type->protocol),
      ", not ", std::string(protocol)));
}

}  // namespace pinwheel
