// Code that an instance of an actor has arranged to run later, as a turn.
// Timers and watches derive from it.
//
// Mail holds only a callback's handle. So a callback that has been cancelled,
// or whose instance has ended, can never run, even if its mail is still queued.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_CALLBACK_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_CALLBACK_H_

#include <cstdint>

#include "absl/functional/any_invocable.h"
#include "pinwheel/actors/internal/core/local_actor.h"
#include "pinwheel/actors/internal/core/mail.h"
#include "pinwheel/loop/intrusive_list.h"
#include "pinwheel/mailbox/pool.h"

namespace pinwheel::internal {

// Make one with `new`. Its actor owns it from then on, and deleting it cancels
// it.
class Callback : public IntrusiveNode, public mailbox::Pooled {
 public:
  // It must not throw.
  using Action = absl::AnyInvocable<void()>;

  // Runs `action` once, after the mail that is waiting.
  static Callback* AfterWaitingMail(const LocalActor& owner, Action action);

  // Returns false if the actor has no callback with that handle.
  static bool Cancel(const LocalActor& owner, uint64_t handle);
  static void CancelAll(const LocalActor& owner);

  virtual ~Callback();

  uint64_t handle() const { return handle_; }

 protected:
  // What reports show for a callback that has no better name.
  static constexpr Cause kPlainCause = NamedCause("a callback");

  Callback(const LocalActor& owner, const Cause& cause, Action action);

  const LocalActor& owner() const { return owner_; }
  void SetAction(Action action) { action_ = std::move(action); }

  // Takes its turn now, or after the parked mail. Call it straight from the
  // loop.
  void Trigger();
  // Takes its turn after all mail that is waiting.
  void Enqueue();
  // Runs the action, and keeps it for next time unless it cancels this
  // callback.
  void RunAndKeep();

 private:
  static const MailType kMailType;

  void TakeTurn();
  // By default, deletes this callback and then runs the action.
  virtual void Run();

  const LocalActor owner_;
  Action action_;
  const Cause& cause_;
  const uint64_t handle_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_CALLBACK_H_
