#include "pinwheel/actors/actor.h"

#include <stdexcept>
#include <utility>

#include "pinwheel/actors/internal/core/callback.h"
#include "pinwheel/actors/internal/core/delivery.h"
#include "pinwheel/actors/internal/core/stash.h"
#include "pinwheel/actors/internal/core/timers.h"
#include "pinwheel/actors/internal/flow/backpressure.h"
#include "pinwheel/actors/internal/lifecycle/drain.h"
#include "pinwheel/actors/internal/lifecycle/links.h"
#include "pinwheel/actors/internal/lifecycle/loop_lifecycle.h"
#include "pinwheel/actors/internal/lifecycle/stop.h"
#include "pinwheel/actors/internal/lifecycle/supervision.h"
#include "pinwheel/actors/internal/runtime_core.h"
#include "pinwheel/loop/log.h"

namespace pinwheel {
namespace {

using internal::ActorId;
using internal::ActorScope;
using internal::LocalActor;

ActorId IdBeingConstructed() {
  const internal::LoopContext* context = internal::LoopContext::Current();
  const ActorId id =
      context != nullptr
          ? internal::LoopLifecycle::Of(*context).TakeIdToConstruct()
          : ActorId();
  if (!id) FatalError("an actor can only be made by Spawn or Supervise");
  return id;
}

LocalActor Self(ActorId id) { return LocalActor::OnThisThread(id); }

// Keeps the cause if the actor is the current one already.
ActorScope EnterScope(const LocalActor& actor) {
  const bool current = actor.context.current_actor() == actor.id;
  return {actor, current ? *actor.context.activity().cause.get()
                         : internal::kOtherInput};
}

// A stopping actor gets no more callbacks.
template <typename Make>
CallbackId MakeCallback(ActorId id, Make make) {
  const LocalActor actor = Self(id);
  if (actor.cell.phase() == internal::Phase::kStopping) return {};
  return CallbackId{make(actor)->handle()};
}

}  // namespace

ActorBase::ActorBase() : id_(IdBeingConstructed()) {}

AnyRef ActorBase::parent() const { return AnyRef(Self(id_).cell.parent()); }

Runtime& ActorBase::runtime() const {
  return static_cast<internal::RuntimeCore&>(as_parent().tree).runtime();
}

EventLoop& ActorBase::loop() const { return Self(id_).loop(); }

void ActorBase::SetSupervision(const Supervision& supervision) {
  internal::SetSupervision(Self(id_), supervision);
}

void ActorBase::Stop() { BeginStop(Self(id_)); }

void ActorBase::Fail(absl::Status error) {
  const LocalActor actor = Self(id_);
  const ActorScope scope = EnterScope(actor);
  internal::Fail(actor, std::move(error));
}

CallbackId ActorBase::Link(AnyRef other) {
  return MakeCallback(id_, [&](const LocalActor& actor) {
    return internal::Link(actor, internal::IdOf(other));
  });
}

bool ActorBase::Cancel(CallbackId callback) {
  return internal::Callback::Cancel(Self(id_), static_cast<uint64_t>(callback));
}

void ActorBase::Unstash() { internal::Unstash(Self(id_)); }

bool ActorBase::holds_turn() const {
  return HoldsTurnOf(Self(id_).context.activity(), id_);
}

bool ActorBase::congested() const { return IsCongested(Self(id_)); }

void ActorBase::RunAsSelf(absl::FunctionRef<void()> run) {
  const ActorScope scope = EnterScope(Self(id_));
  run();
}

bool ActorBase::TryTurn(absl::FunctionRef<void()> run) {
  return TryTakeInputTurn(Self(id_), internal::kOtherInput, run);
}

void ActorBase::RequireTurnToExtend() const {
  const internal::ActorCell& cell = Self(id_).cell;
  if (cell.instance() == nullptr &&
      cell.phase() == internal::Phase::kStarting) {
    throw std::logic_error(
        "ExtendTurn was called in a constructor; do the work in OnStart");
  }
  if (cell.busy()) {
    throw std::logic_error(
        "ExtendTurn was called while a coroutine holds the actor's turn; "
        "return or co_await the Task instead");
  }
}

CallbackId ActorBase::AddCallback(CallbackKind kind, Duration time,
                                  Action action) {
  return MakeCallback(id_, [&](const LocalActor& actor) {
    switch (kind) {
      case CallbackKind::kAfter:
        return internal::After(actor, time, std::move(action));
      case CallbackKind::kEvery:
        return internal::Every(actor, time, std::move(action));
      case CallbackKind::kWhenIdle:
        return internal::WhenIdle(actor, time, std::move(action));
      case CallbackKind::kWhenUncongested:
        return internal::WhenUncongested(actor, std::move(action));
      case CallbackKind::kInTurn:
        break;
    }
    return internal::Callback::AfterWaitingMail(actor, std::move(action));
  });
}

CallbackId ActorBase::AddWatch(AnyRef other,
                               absl::AnyInvocable<void(absl::Status)> action) {
  return MakeCallback(id_, [&](const LocalActor& actor) {
    return internal::Watch(actor, internal::IdOf(other), std::move(action));
  });
}

CallbackId ActorBase::AddCapacityWait(AnyRef other, Action action) {
  return MakeCallback(id_, [&](const LocalActor& actor) {
    return internal::WhenHasCapacity(actor, internal::IdOf(other),
                                     std::move(action));
  });
}

void ActorBase::AddDrainStep(Action step) {
  const LocalActor actor = Self(id_);
  if (actor.cell.phase() != internal::Phase::kStopping)
    internal::WhenDrained(actor, std::move(step));
}

}  // namespace pinwheel
