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
// An actor works in *turns*. A turn is the handling of one message or callback,
// from start to end, and no other turn begins while it is suspended. A *task*
// runs beside the turns. hooks.h lists the optional members, such as OnStart.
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
#include "pinwheel/actors/hooks.h"
#include "pinwheel/actors/internal/lifecycle/invoke.h"
#include "pinwheel/actors/options.h"
#include "pinwheel/actors/protocol.h"
#include "pinwheel/actors/ref.h"
#include "pinwheel/actors/responder.h"
#include "pinwheel/actors/runtime.h"
#include "pinwheel/actors/spawner.h"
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
//
// A class that wraps another actor's class may say `using ReportedAs = A;`, so
// that logs and reports name that one.
class ActorBase : public ActorHooks, internal::Spawner<ActorBase> {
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

  // spawner.h documents these two.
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
      internal::InvokeCallable(std::move(make_task), internal::RunAs::kTask);
    });
  }

  template <typename F>
  CallbackId After(Duration delay, F callback) {
    return AddCallback(CallbackKind::kAfter, delay, Wrap(std::move(callback)));
  }
  // At each multiple of `period` from now. Ticks that come while the last one
  // is still waiting are skipped.
  template <typename F>
  CallbackId Every(Duration period, F callback) {
    return AddCallback(CallbackKind::kEvery, period, Wrap(std::move(callback)));
  }
  // Each time that the actor has had no message or input for `timeout`.
  template <typename F>
  CallbackId WhenIdle(Duration timeout, F callback) {
    return AddCallback(CallbackKind::kWhenIdle, timeout,
                       Wrap(std::move(callback)));
  }

  // Calls `callback` with the reason for the other's final stop, as
  // AnyRef::Stopped gives it, after all the mail that the other sent.
  template <typename F>
  CallbackId Watch(AnyRef other, F callback) {
    return AddWatch(other,
                    internal::WrapCallback<absl::Status>(std::move(callback)));
  }
  // If the other ends with an error, this actor fails. If this one fails, so
  // does the other.
  CallbackId Link(AnyRef other);

  // A cancelled callback does not run, even if it is due. Returns false if
  // there was nothing left to cancel.
  bool Cancel(CallbackId callback);

  // Offers the stashed messages again, in order and ahead of other mail.
  void Unstash();

  // The rest is for actors that speak a protocol over a socket or the like.
  // Their input should go through an InputSource (input_source.h).

  // Runs `callback` as a turn within this call. It returns false instead if the
  // actor is busy or has parked mail, or if some actor's code is running
  // already.
  template <typename F>
  bool TryRunNow(F callback) {
    return TryTurn([&] { internal::InvokeCallable(std::move(callback)); });
  }
  // Runs it after the mail that is waiting.
  template <typename F>
  CallbackId RunInTurn(F callback) {
    return AddCallback(CallbackKind::kInTurn, {}, Wrap(std::move(callback)));
  }
  // Calls `callback` now, as the rest of the current turn. If it returns a
  // Task, the actor takes no mail or input until that ends. Throws
  // std::logic_error in a constructor, or if a coroutine holds the turn
  // already.
  template <typename F>
  void ExtendTurn(F callback) {
    RequireTurnToExtend();
    RunAsSelf([&] { internal::InvokeCallable(std::move(callback)); });
  }
  // Whether the calling code is a coroutine that holds this actor's turn, as
  // opposed to a task. No callback can run until it has ended.
  bool holds_turn() const;

  // Whether something that this actor sends to, directly or through others, is
  // over its limit. A source should then pause.
  bool congested() const;
  template <typename F>
  CallbackId WhenUncongested(F callback) {
    return AddCallback(CallbackKind::kWhenUncongested, {},
                       Wrap(std::move(callback)));
  }
  // Once `other`, or the overloaded actor that it relays to, has half of its
  // mailbox free or has stopped. It is for granting credit to a remote sender.
  template <typename F>
  CallbackId WhenHasCapacity(AnyRef other, F callback) {
    return AddCapacityWait(other, Wrap(std::move(callback)));
  }

  // Runs `make_task` as Start does, when a drain has finished waiting for
  // OnDrain and the other tasks. That is the moment to close a connection. The
  // children are drained when this task has ended.
  template <typename F>
  void WhenDrained(F make_task) {
    AddDrainStep([make_task = std::move(make_task)]() mutable {
      internal::InvokeCallable(std::move(make_task), internal::RunAs::kTask);
    });
  }

 private:
  friend Spawner;

  using Action = absl::AnyInvocable<void()>;
  enum class CallbackKind : uint8_t {
    kAfter,
    kEvery,
    kWhenIdle,
    kInTurn,
    kWhenUncongested
  };

  template <typename F>
  static Action Wrap(F callback) {
    return internal::WrapCallback<>(std::move(callback));
  }

  internal::Parent as_parent() const { return internal::AsParent(id_); }

  void RunAsSelf(absl::FunctionRef<void()> run);
  bool TryTurn(absl::FunctionRef<void()> run);
  void RequireTurnToExtend() const;
  CallbackId AddCallback(CallbackKind kind, Duration time, Action action);
  CallbackId AddWatch(AnyRef other,
                      absl::AnyInvocable<void(absl::Status)> action);
  CallbackId AddCapacityWait(AnyRef other, Action action);
  void AddDrainStep(Action step);

  const internal::ActorId id_;
};

// `Base` is for a kind of actor that has members of its own under the protocol,
// as Connection has. It derives from ActorBase.
template <typename P = Protocol<>, typename Base = ActorBase>
class Actor : public Base {
 public:
  using ProtocolType = P;
  using Base::Base;

 protected:
  Ref<P> self() const { return Ref<P>(internal::IdOf(ActorBase::self())); }
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_ACTOR_H_
