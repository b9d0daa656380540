#include "pinwheel/actors/actor.h"

#include <utility>

#include "pinwheel/actors/internal/callbacks.h"
#include "pinwheel/actors/internal/delivery.h"
#include "pinwheel/actors/internal/lifecycle.h"
#include "pinwheel/actors/internal/pressure.h"
#include "pinwheel/actors/internal/runtime_core.h"
#include "pinwheel/actors/internal/supervisor.h"
#include "pinwheel/loop/log.h"

namespace pinwheel {
namespace {

using internal::ActingAs;
using internal::ActorId;
using internal::Host;
using internal::Phase;
using internal::Resident;

constexpr mailbox::EnvelopeType kInput = internal::Cause("its input");

ActorId IdBeingBuilt() {
  Host* host = Host::Current();
  if (host == nullptr || host->building == 0) {
    FatalError("an actor can only be made by Spawn or Supervise");
  }
  return std::exchange(host->building, 0);
}

Resident Self(ActorId id) {
  Host* host = Host::Current();
  if (host == nullptr || !host->Owns(id)) [[unlikely]] {
    FatalError("an actor was used off its loop's thread; send it a message");
  }
  return {*host, id};
}

// Keeps the cause if the actor is current already.
ActingAs ActAs(const Resident& actor) {
  const internal::Activity& activity = actor.host.activity();
  return {actor,
          activity.owner.get() == actor.id ? *activity.cause.get() : kInput};
}

template <typename Make, typename... Args>
CallbackId AddCallback(ActorId id, Make make, Args... args) {
  const Resident actor = Self(id);
  if (actor.slot.phase == Phase::kStopping) return {};
  return CallbackId{make(actor, std::move(args)...)->handle()};
}

}  // namespace

ActorBase::ActorBase() : id_(IdBeingBuilt()) {}

AnyRef ActorBase::parent() const { return AnyRef(Self(id_).slot.parent); }
Runtime& ActorBase::runtime() const { return core().runtime(); }
EventLoop& ActorBase::loop() const { return Self(id_).host.loop; }
internal::RuntimeCore& ActorBase::core() const { return Self(id_).host.core; }

void ActorBase::SetSupervision(const Supervision& supervision) {
  const Resident actor = Self(id_);
  if (actor.slot.phase == Phase::kStopping) return;
  SupervisorOf(actor).Configure(supervision);
}

void ActorBase::Stop() { BeginStop(Self(id_)); }

void ActorBase::Fail(absl::Status error) {
  const Resident actor = Self(id_);
  const ActingAs scope = ActAs(actor);
  internal::Fail(actor, std::move(error));
}

void ActorBase::RunAsSelf(absl::FunctionRef<void()> run) {
  const ActingAs scope = ActAs(Self(id_));
  run();
}

bool ActorBase::TryTurn(absl::FunctionRef<void()> run) {
  const Resident actor = Self(id_);
  if (!CanTakeTurn(actor) || actor.host.activity().owner.get() != 0) {
    return false;
  }
  if (actor.slot.times_idleness) actor.cell().last_input = loop().Now();
  const ActingAs scope(actor, kInput);
  run();
  return true;
}

CallbackId ActorBase::AddTimer(TimerKind kind, Duration time,
                               Callback callback) {
  const auto make = kind == TimerKind::kOnce ? &internal::Callback::After
                    : kind == TimerKind::kPeriodic
                        ? &internal::Callback::Every
                        : &internal::Callback::WhenIdle;
  return AddCallback(id_, make, time, std::move(callback));
}

CallbackId ActorBase::AddWatch(
    AnyRef other, absl::AnyInvocable<void(absl::Status)> callback) {
  return AddCallback(id_, &internal::Callback::Watch, other.id(),
                     std::move(callback));
}

CallbackId ActorBase::Link(AnyRef other) {
  return AddCallback(id_, &internal::Callback::Link, other.id());
}

CallbackId ActorBase::AddTurn(Callback callback) {
  return AddCallback(id_, &internal::Callback::InTurn, std::move(callback));
}

CallbackId ActorBase::AddRoomWait(Callback callback) {
  return AddCallback(id_, &internal::Callback::WhenUncongested,
                     std::move(callback));
}

bool ActorBase::Cancel(CallbackId callback) {
  internal::Callback* found =
      Self(id_).host.callbacks.Find(static_cast<uint64_t>(callback));
  if (found == nullptr || found->owner_id() != id_) return false;
  delete found;
  return true;
}

void ActorBase::Unstash() { internal::Unstash(Self(id_)); }

bool ActorBase::congested() const { return RootAhead(Self(id_)) != 0; }

}  // namespace pinwheel
