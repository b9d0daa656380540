#include "pinwheel/actors/internal/callbacks.h"

#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "pinwheel/actors/internal/death_watch.h"
#include "pinwheel/actors/internal/delivery.h"
#include "pinwheel/actors/internal/lifecycle.h"
#include "pinwheel/actors/internal/pressure.h"
#include "pinwheel/actors/internal/room.h"
#include "pinwheel/loop/timer.h"

namespace pinwheel::internal {
namespace {

constexpr mailbox::EnvelopeType kTimer = Cause("a timer");
constexpr mailbox::EnvelopeType kWatch = Cause("a watch");
constexpr mailbox::EnvelopeType kLink = Cause("a link");

constexpr MailType kTurn =
    TurnType<uint64_t>("a callback", [](ActorBase*, Envelope& mail) {
      const uint64_t handle = Payload<uint64_t>::In(mail);
      if (Callback* callback = Host::Current()->callbacks.Find(handle)) {
        callback->TakeTurn();
      }
    });

class OneShot : public Callback, protected TimerBase {
 public:
  OneShot(const Resident& owner, Duration delay, Action action)
      : Callback(owner, kTimer, std::move(action)), TimerBase(owner.host.loop) {
    Start(delay);
  }

 private:
  void OnTimer() final { Trigger(); }
};

Duration Positive(Duration time) {
  if (time > Duration::zero()) return time;
  throw std::invalid_argument("a repeating timer needs a positive time");
}

class Periodic final : public OneShot {
 public:
  Periodic(const Resident& owner, Duration period, Action action)
      : OneShot(owner, Positive(period), std::move(action)),
        period_(period),
        due_(Later(loop().Now(), period)) {}

 private:
  void Run() override {
    const TimePoint now = loop().RefreshNow();
    due_ = Later(now - ((now - due_) % period_), period_);
    StartAt(due_);
    RunAndKeep();
  }

  const Duration period_;
  TimePoint due_;
};

// Mail only notes the time. The timer moves when it finds that it is early.
class Idle final : public OneShot {
 public:
  Idle(const Resident& owner, Duration timeout, Action action)
      : OneShot(owner, Positive(timeout), std::move(action)),
        timeout_(timeout) {
    ++owner_.cell().idle_timers;
    UpdateFlag();
  }
  ~Idle() override {
    --owner_.cell().idle_timers;
    UpdateFlag();
  }

 private:
  void UpdateFlag() {
    owner_.slot.times_idleness = owner_.cell().idle_timers != 0;
    UpdateGate(owner_);
  }

  void Run() override {
    const Cell& cell = owner_.cell();
    const TimePoint due = Later(cell.last_input, timeout_);
    if (due > loop().Now()) return StartAt(due);
    Start(timeout_);
    if (!HasUnstashedMail(owner_)) RunAndKeep();
  }

  const Duration timeout_;
};

class Resumption final : public Callback, RoomWait {
 public:
  Resumption(const Resident& owner, ActorId root, Action action)
      : Callback(owner, kTurn, std::move(action)) {
    root == 0 ? Enqueue() : WaitFor(root, owner.id, /*blocked=*/false);
  }

 private:
  void OnRoom() override {
    ClearMark(owner_);
    Trigger();
  }
};

class Watcher final : public Callback, DeathWatch {
 public:
  Watcher(const Resident& owner, ActorId other,
          absl::AnyInvocable<void(absl::Status)> action)
      : Callback(owner, kWatch, nullptr),
        DeathWatch(other),
        hear_(std::move(action)) {
    Begin();
  }

 private:
  void OnDeath() override {
    action_ = [hear = std::move(hear_), reason = reason_]() mutable {
      hear(std::move(reason));
    };
    Trigger();
  }

  absl::AnyInvocable<void(absl::Status)> hear_;
};

void FailByLink(const Resident& actor, const std::string& other,
                const absl::Status& reason) {
  const Phase phase = actor.slot.phase;
  if (phase != Phase::kStarting && phase != Phase::kRunning) return;
  const ActingAs scope(actor, kLink);
  Fail(actor,
       {reason.code(),
        absl::StrCat(other, " failed: ", reason.message().substr(0, 1000))});
}

// It does not wait for a turn, so it ends a suspended handler too.
class Linkage final : public Callback, DeathWatch {
 public:
  Linkage(const Resident& owner, ActorId other)
      : Callback(owner, kLink, nullptr), DeathWatch(other) {
    Begin();
  }
  ~Linkage() override {
    const absl::Status& reason = owner_.cell().reason;
    if (reason.ok()) return;
    Visit(target_, [name = Describe(owner_.id), reason](const Resident& other) {
      FailByLink(other, name, reason);
    });
  }

 private:
  void OnDeath() override {
    if (!reason_.ok()) FailByLink(owner_, Describe(target_), reason_);
    delete this;
  }
};

}  // namespace

Callback* Callback::After(const Resident& owner, Duration delay,
                          Action action) {
  return new OneShot(owner, delay, std::move(action));
}

Callback* Callback::Every(const Resident& owner, Duration period,
                          Action action) {
  return new Periodic(owner, period, std::move(action));
}

Callback* Callback::WhenIdle(const Resident& owner, Duration timeout,
                             Action action) {
  return new Idle(owner, timeout, std::move(action));
}

Callback* Callback::InTurn(const Resident& owner, Action action) {
  auto* callback = new Callback(owner, kTurn, std::move(action));
  callback->Enqueue();
  return callback;
}

Callback* Callback::WhenUncongested(const Resident& owner, Action action) {
  return new Resumption(owner, RootAhead(owner), std::move(action));
}

Callback* Callback::Watch(const Resident& owner, ActorId other,
                          absl::AnyInvocable<void(absl::Status)> action) {
  return new Watcher(owner, other, std::move(action));
}

Callback* Callback::Link(const Resident& owner, ActorId other) {
  return new Linkage(owner, other);
}

Callback::Callback(const Resident& owner, const mailbox::EnvelopeType& cause,
                   Action action)
    : owner_(owner),
      action_(std::move(action)),
      cause_(cause),
      handle_(owner.host.callbacks.Add(this)) {
  owner.cell().callbacks.PushBack(*this);
}

// The action's captures may cancel other callbacks as they go.
Callback::~Callback() {
  Unlink();
  owner_.host.callbacks.Remove(handle_);
}

void Callback::TakeTurn() {
  const ActingAs scope(owner_, cause_);
  Run();
}

void Callback::Trigger() {
  if (CanTakeTurn(owner_)) return TakeTurn();
  Park(owner_, OwnedEnvelope::Of(kTurn, owner_.id, handle_));
}

void Callback::Enqueue() { SendUncounted(owner_.id, kTurn, handle_); }

void Callback::Run() {
  Action action = std::move(action_);
  delete this;
  action();
}

void Callback::RunAndKeep() {
  const HandleTable<Callback>& callbacks = owner_.host.callbacks;
  const uint64_t handle = handle_;
  Action action = std::move(action_);
  action();
  if (Callback* self = callbacks.Find(handle)) {
    self->action_ = std::move(action);
  }
}

}  // namespace pinwheel::internal
