#include "pinwheel/actors/internal/core/callback.h"

#include <utility>

#include "pinwheel/actors/internal/core/control.h"
#include "pinwheel/actors/internal/core/delivery.h"

namespace pinwheel::internal {

constinit const MailType Callback::kMailType = TurnType<uint64_t>(
    kPlainCause.name, [](void* /*instance*/, Envelope& mail) {
      const uint64_t handle = Payload<uint64_t>::In(mail);
      if (Callback* callback =
              LoopContext::Current()->callbacks().Find(handle)) {
        callback->TakeTurn();
      }
    });

Callback* Callback::AfterWaitingMail(const LocalActor& owner, Action action) {
  auto* callback = new Callback(owner, kPlainCause, std::move(action));
  callback->Enqueue();
  return callback;
}

bool Callback::Cancel(const LocalActor& owner, uint64_t handle) {
  const Callback* found = owner.context.callbacks().Find(handle);
  if (found == nullptr || found->owner_.id != owner.id) return false;
  delete found;
  return true;
}

void Callback::CancelAll(const LocalActor& owner) {
  while (const Callback* newest = owner.cell.callbacks().back()) delete newest;
}

Callback::Callback(const LocalActor& owner, const Cause& cause, Action action)
    : owner_(owner),
      action_(std::move(action)),
      cause_(cause),
      handle_(owner.context.callbacks().Add(this)) {
  owner.cell.callbacks().PushBack(*this);
}

// It leaves the list first, since destroying the action's captures may cancel
// other callbacks.
Callback::~Callback() {
  Unlink();
  owner_.context.callbacks().Remove(handle_);
}

void Callback::TakeTurn() {
  const ActorScope scope(owner_, cause_);
  Run();
}

void Callback::Trigger() {
  if (owner_.cell.CanTakeTurn()) return TakeTurn();
  Park(owner_, OwnedEnvelope::Of(kMailType, owner_.id.bits(), handle_));
}

void Callback::Enqueue() {
  SendUncounted(owner_.id, kMailType, uint64_t{handle_});
}

void Callback::Run() {
  Action action = std::move(action_);
  delete this;
  action();
}

void Callback::RunAndKeep() {
  const HandleTable<Callback>& callbacks = owner_.context.callbacks();
  const uint64_t handle = handle_;
  Action action = std::move(action_);
  action();
  if (Callback* self = callbacks.Find(handle))
    self->action_ = std::move(action);
}

}  // namespace pinwheel::internal
