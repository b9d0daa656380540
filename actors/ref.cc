#include "pinwheel/actors/ref.h"

#include "pinwheel/actors/internal/drain.h"
#include "pinwheel/actors/internal/lifecycle.h"

namespace pinwheel {

using internal::Station;

void AnyRef::Stop() const { internal::SendStop(id_); }

void AnyRef::Drain() const { internal::SendDrain(id_); }

absl::Status AnyRef::Join(Duration timeout) const {
  internal::ReplyTo watcher = 0;
  absl::Status reason = internal::TakeReply<void>(internal::BlockForReply(
      id_, "with its end", timeout, [&](internal::ReplyTo reply_to) {
        internal::AddWatcher(id_, watcher = reply_to);
      }));
  if (absl::IsDeadlineExceeded(reason)) internal::RemoveWatcher(id_, watcher);
  return reason;
}

size_t AnyRef::backlog() const {
  if (!alive()) return 0;
  const Station& station = Station::Of(id_);
  return size_t{station.slot(id_).backlog.get()} +
         station.extras(id_).in_flight.load(std::memory_order_relaxed);
}

int AnyRef::loop() const { return Station::Of(id_).settings.position.get(); }

}  // namespace pinwheel
