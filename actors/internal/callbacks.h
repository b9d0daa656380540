// Timers, watches and the like: code that an instance of an actor has arranged
// to run later, as a turn. Parked mail holds only a callback's handle, so one
// that is cancelled, or whose instance has ended, can never run.

#ifndef PINWHEEL_ACTORS_INTERNAL_CALLBACKS_H_
#define PINWHEEL_ACTORS_INTERNAL_CALLBACKS_H_

#include <cstdint>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "pinwheel/actors/internal/host.h"
#include "pinwheel/loop/intrusive_list.h"

namespace pinwheel::internal {

// Its owner's cell owns it. To delete it is to cancel it.
class Callback : public IntrusiveNode, public mailbox::Pooled {
 public:
  using Action = absl::AnyInvocable<void()>;

  static Callback* After(const Resident& owner, Duration delay, Action action);
  static Callback* Every(const Resident& owner, Duration period, Action action);
  static Callback* WhenIdle(const Resident& owner, Duration timeout,
                            Action action);
  static Callback* InTurn(const Resident& owner, Action action);
  static Callback* WhenUncongested(const Resident& owner, Action action);
  static Callback* Watch(const Resident& owner, ActorId other,
                         absl::AnyInvocable<void(absl::Status)> action);
  static Callback* Link(const Resident& owner, ActorId other);

  virtual ~Callback();

  uint64_t handle() const { return handle_; }
  ActorId owner_id() const { return owner_.id; }

  // Call it with the owner current, and free to take a turn.
  void TakeTurn();

 protected:
  Callback(const Resident& owner, const mailbox::EnvelopeType& cause,
           Action action);

  // From the loop: takes its turn now, or after the parked mail.
  void Trigger();
  // Takes its turn after all mail that is waiting.
  void Enqueue();
  // Runs the action and keeps it, unless it cancels this callback.
  void RunAndKeep();

  const Resident owner_;
  Action action_;

 private:
  // By default, ends this callback and runs the action.
  virtual void Run();

  const mailbox::EnvelopeType& cause_;
  const uint64_t handle_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CALLBACKS_H_
