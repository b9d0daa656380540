// The base class of actors.
//
//   class CounterActor : public pinwheel::Actor<Counter> {
//    public:
//     void On(Add add) { total_ += add.amount; }
//     int64_t On(Get) const { return total_; }
//
//    private:
//     int64_t total_ = 0;
//   };
//
// An actor has a public `On` for each message of its protocol. That returns
// nothing, the reply, a Status or StatusOr, or a Task of one of those; or it
// takes a Responder. An error goes to the asker. An exception, or an error for
// a one-way message, is a failure: the actor stops, and may be restarted.
//
// An actor works in turns: one message or callback at a time, however often
// that suspends. These public members are optional:
//
//   OnStart()                    The first turn. Returns as a callback does.
//   OnDrain()                    A drain has begun. Runs as Start does.
//   void OnStop(const Status&)   The children have stopped; the object is next.
//   bool Accepts(const M&)       False stashes the message. See Unstash.
//
// A drain handles the mail sent before it, calls OnDrain, waits for that and
// for the tasks that messages began, drains the children, and then stops. The
// actor takes mail throughout.

#ifndef PINWHEEL_ACTORS_ACTOR_H_
#define PINWHEEL_ACTORS_ACTOR_H_

#include <cstdint>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "pinwheel/actors/internal/perform.h"
#include "pinwheel/actors/internal/spawn.h"
#include "pinwheel/actors/options.h"
#include "pinwheel/actors/protocol.h"
#include "pinwheel/actors/ref.h"
#include "pinwheel/actors/responder.h"
#include "pinwheel/actors/runtime.h"
#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/task.h"

namespace pinwheel {

// Names a timer, watch or other callback of an actor. A stale one is harmless.
enum class CallbackId : uint64_t {};

// What every actor can do, whatever its protocol, on its own loop's thread.
//
// A callback runs as a turn, is exempt from limits, and returns void, a Status,
// or a Task of one of those. Callbacks, tasks and children belong to this
// instance, and end when it stops or restarts.
class ActorBase : internal::Spawner<ActorBase> {
 public:
  ActorBase(const ActorBase&) = delete;
  ActorBase& operator=(const ActorBase&) = delete;

 protected:
  ActorBase();
  ~ActorBase() = default;

  AnyRef self() const { return AnyRef(id_); }
  AnyRef parent() const;
  Runtime& runtime() const;
  EventLoop& loop() const;

  // See internal/spawn.h. A stopping actor gets a ref that names no actor.
  using Spawner::Spawn;
  using Spawner::Supervise;
  void SetSupervision(const Supervision& supervision);

  // The actor takes no more mail, and stops once the calling code has returned
  // or suspended.
  void Stop();
  // The same, as a failure.
  void Fail(absl::Status error);

  // Runs the Task that `make_task` returns beside the actor's mail, beginning
  // within this call, or once the constructor has returned. The callable, and
  // so a lambda's captures, live as long as the task. An error or exception
  // fails the actor.
  template <typename F>
  void Start(F make_task) {
    RunAsSelf([&] {
      internal::PerformCallable(std::move(make_task),
                                internal::FiberKind::kTask);
    });
  }

  template <typename F>
  CallbackId After(Duration delay, F callback) {
    return AddTimer(TimerKind::kOnce, delay, Wrap(std::move(callback)));
  }
  // At each multiple of `period` from now. Ticks that come while the last one
  // is still waiting are skipped.
  template <typename F>
  CallbackId Every(Duration period, F callback) {
    return AddTimer(TimerKind::kPeriodic, period, Wrap(std::move(callback)));
  }
  // Each time that the actor has had no message or input for `timeout`.
  template <typename F>
  CallbackId WhenIdle(Duration timeout, F callback) {
    return AddTimer(TimerKind::kIdle, timeout, Wrap(std::move(callback)));
  }

  // Calls `callback` with the reason for the other's final stop, as
  // AnyRef::Stopped gives it, after all the mail that the other sent.
  template <typename F>
  CallbackId Watch(AnyRef other, F callback) {
    return AddWatch(other,
                    internal::Performer<absl::Status>(std::move(callback)));
  }
  // If the other ends with an error, this actor fails. If this one fails, so
  // does the other.
  CallbackId Link(AnyRef other);

  // A cancelled callback does not run, even if it is due. Returns false if
  // there was nothing left to cancel.
  bool Cancel(CallbackId callback);

  // Offers the stashed messages again, in order and ahead of other mail.
  void Unstash();

  // The rest is for actors that have a source of input, such as a socket.

  // Runs `callback` as a turn within this call, unless the actor has to finish
  // or take something else first, or the call is not straight from the loop.
  template <typename F>
  bool TryRunNow(F callback) {
    return TryTurn([&] { internal::PerformCallable(std::move(callback)); });
  }
  // Runs it after the mail that is waiting.
  template <typename F>
  CallbackId RunInTurn(F callback) {
    return AddTurn(Wrap(std::move(callback)));
  }
  // Whether something that this actor sends to, directly or through others, is
  // over its limit. A source should then pause.
  bool congested() const;
  template <typename F>
  CallbackId WhenUncongested(F callback) {
    return AddRoomWait(Wrap(std::move(callback)));
  }

 private:
  friend Spawner;

  using Callback = absl::AnyInvocable<void()>;
  enum class TimerKind : uint8_t { kOnce, kPeriodic, kIdle };

  template <typename F>
  static Callback Wrap(F callback) {
    return internal::Performer<>(std::move(callback));
  }

  internal::RuntimeCore& core() const;
  internal::ActorId spawner_id() const { return id_; }

  void RunAsSelf(absl::FunctionRef<void()> run);
  bool TryTurn(absl::FunctionRef<void()> run);
  CallbackId AddTimer(TimerKind kind, Duration time, Callback callback);
  CallbackId AddWatch(AnyRef other,
                      absl::AnyInvocable<void(absl::Status)> callback);
  CallbackId AddTurn(Callback callback);
  CallbackId AddRoomWait(Callback callback);

  const internal::ActorId id_;
};

template <typename P = Protocol<>>
class Actor : public ActorBase {
 public:
  using ProtocolType = P;

 protected:
  Ref<P> self() const { return Ref<P>(ActorBase::self().id()); }
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_ACTOR_H_
