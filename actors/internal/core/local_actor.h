// An actor as its own loop's thread sees it, and scopes that run code on its
// behalf.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_LOCAL_ACTOR_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_LOCAL_ACTOR_H_

#include "pinwheel/actors/internal/core/actor_cell.h"
#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/loop_context.h"
#include "pinwheel/actors/internal/core/mail.h"
#include "pinwheel/loop/log.h"

namespace pinwheel::internal {

// Three references that are needed together. It owns nothing. If the actor has
// stopped for good, `cell` may be another actor's.
struct LocalActor {
  LocalActor(LoopContext& context, ActorId id)
      : context(context), id(id), cell(context.table().cell(id)) {}

  // On the actor's loop. Calls `use(LocalActor)`, or returns false if the actor
  // has stopped for good.
  template <typename F>
  static bool IfAlive(ActorId id, F&& use) {
    LoopContext* context = LoopContext::Current();
    if (context == nullptr || !context->table().cell(id).Holds(id))
      return false;
    use(LocalActor(*context, id));
    return true;
  }
  // The actor whose code is running. There must be one.
  static LocalActor Current() {
    LoopContext& context = *LoopContext::Current();
    return {context, context.current_actor()};
  }
  // For a call from users' code. It aborts on any thread but the actor's own.
  static LocalActor OnThisThread(ActorId id) {
    LoopContext* context = LoopContext::Current();
    if (context == nullptr || !context->Owns(id)) [[unlikely]] {
      FatalError("an actor was used off its loop's thread; send it a message");
    }
    return {*context, id};
  }

  bool alive() const { return cell.Holds(id); }
  EventLoop& loop() const { return context.loop(); }

  LoopContext& context;
  ActorId id;
  ActorCell& cell;
};

// Whether the running code is a coroutine that holds an actor's turn.
inline bool HoldsTurnOf(const Activity& activity, ActorId id) {
  const FiberState* fiber = activity.fiber;
  return fiber != nullptr && fiber->owner == id.bits() && fiber->holds_turn;
}

// Makes an actor the current one for a scope. What the scope sends or starts is
// that actor's, and reports name `cause`.
class ActorScope {
 public:
  ActorScope(const LocalActor& actor, const Cause& cause)
      : activity_(actor.context.activity()),
        outer_owner_(activity_.owner.get()),
        outer_cause_(activity_.cause.get()) {
    activity_.cause.set(&cause);
    activity_.owner.set(actor.id.bits());
  }
  ActorScope(const ActorScope&) = delete;
  ActorScope& operator=(const ActorScope&) = delete;
  ~ActorScope() {
    activity_.owner.set(outer_owner_);
    activity_.cause.set(outer_cause_);
  }

 private:
  Activity& activity_;
  uint64_t outer_owner_;
  const Cause* outer_cause_;
};

// An ActorScope in which users' destructors run for an actor that is stopping.
// In it, a send does not throw, and a dropped Responder says "has stopped".
class TeardownScope {
 public:
  explicit TeardownScope(const LocalActor& actor)
      : context_(actor.context), scope_(actor, kStopping) {
    context_.SetActorInTeardown(actor.id);
  }
  ~TeardownScope() { context_.SetActorInTeardown({}); }

 private:
  static constexpr Cause kStopping = NamedCause("stopping");

  LoopContext& context_;
  ActorScope scope_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_LOCAL_ACTOR_H_
