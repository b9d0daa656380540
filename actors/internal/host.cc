#include "pinwheel/actors/internal/host.h"

#include "pinwheel/actors/internal/lifecycle.h"
#include "pinwheel/actors/internal/pressure.h"
#include "pinwheel/actors/internal/runtime_core.h"
#include "pinwheel/actors/internal/stashed_mail.h"
#include "pinwheel/actors/internal/supervisor.h"
#include "pinwheel/actors/internal/watchers.h"

namespace pinwheel::internal {
namespace {

// Ids move between a station and its users this many at a time.
constexpr size_t kIdBatch = 64;

}  // namespace

Cell::Cell() = default;
Cell::~Cell() = default;

Host::Host(RuntimeCore& core, int position, const RuntimeOptions& options)
    : Site(options.loop),
      core(core),
      position(position),
      next_loop(position + 1),
      spare_ids_(options.loops) {
  station.settings.position.set(position);
  station.settings.mailbox_limit.set(options.mailbox_limit);
  station.settings.hard_limit.set(options.hard_limit);
  station.settings.hard_limit_bytes.set(options.hard_limit_bytes);
  station.settings.driver.set(options.driver);
  LoopInternals(loop).SetExtension(this);
  LoopInternals(loop).outbox().set_depth_observer(&OnInboxDepth);
  loop.KeepAlive(true);
}

Host::~Host() {
  LoopInternals(loop).Close();
  LoopInternals(loop).SetExtension(nullptr);
  station.Reset();
}

ActorId Host::TakeId(Host& target) {
  std::vector<ActorId>& ids = spare_ids_[target.position];
  if (ids.empty()) target.station.TakeIds(kIdBatch, ids);
  const ActorId id = ids.back();
  ids.pop_back();
  return id;
}

void Host::Release(ActorId id) {
  std::vector<ActorId>& ids = spare_ids_[position];
  if (const ActorId next = station.Retire(id)) ids.push_back(next);
  if (ids.size() >= 4 * kIdBatch) station.GiveIds(2 * kIdBatch, ids);
}

// Whether one more message over the limit tells nothing new. A batch from many
// senders is mostly such.
bool Host::IsKnownCrowd(ActorId to) const {
  const Slot& slot = station.slot(to);
  return slot.crowded && slot.Holds(to) &&
         slot.overflow.get() == Overflow::kSlowSenders &&
         gauge.Ignores(slot.backlog.get(), station.settings);
}

void Host::OnArrival(mailbox::Cursor mail) {
  mailbox::ForEachEnvelope(mail.next, mail.limit, [this](Envelope& envelope) {
    if (!envelope.type->counted) return;
    if ((envelope.target & kIdFlag) == 0) [[likely]] {
      if (!Count(envelope.target) && !IsKnownCrowd(envelope.target))
        OnOverLimit(envelope);
      return;
    }
    envelope.target &= ~kIdFlag;
    AdmitReserved(*this, envelope.target);
    ReleaseReservation(envelope.target);
  });
}

void Host::OnSliceEnd() { ReviewPressure(*this); }

void Host::OnClose() {
  core.OnClosing(*this);
  for (uint32_t slot = station.end() - 1; slot > 0; --slot) {
    Abort({*this, station.IdAt(slot)});
  }
  core.OnClosed();
}

}  // namespace pinwheel::internal
