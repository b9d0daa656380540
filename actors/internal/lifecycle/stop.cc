#include "pinwheel/actors/internal/lifecycle/stop.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "actors/internal/lifecycle/children.h"
#include "actors/internal/lifecycle/supervised.h"
#include "actors/internal/lifecycle/supervisor.h"
#include "actors/internal/lifecycle/watchers.h"
#include "pinwheel/actors/internal/ask/reply.h"
#include "pinwheel/actors/internal/core/callback.h"
#include "pinwheel/actors/internal/core/control.h"
#include "pinwheel/actors/internal/core/delivery.h"
#include "pinwheel/actors/internal/core/stash.h"
#include "pinwheel/actors/internal/lifecycle/loop_lifecycle.h"
#include "pinwheel/actors/mailbox_overrun.h"
#include "pinwheel/loop/log.h"

namespace pinwheel::internal {
namespace {

void CancelWhatInstanceOwns(const LocalActor& actor) {
  ActorCell& cell = actor.cell;
  if (!cell.has_cold_state()) return;
  const TeardownScope scope(actor);
  Fiber::CancelAll(cell.fibers());
  cell.ReleaseTurn();
  Callback::CancelAll(actor);
  cell.Detach(AttachmentKind::kDrain);
  cell.Detach(AttachmentKind::kSupervisor);
}

void DestroyInstance(const LocalActor& actor) {
  void* instance = actor.cell.ReleaseInstance();
  if (instance == nullptr) return;
  const TeardownScope scope(actor);
  const ActorClass& type = *actor.cell.actor_class();
  if (type.stop != nullptr) {
    try {
      type.stop(instance, actor.cell.exit_reason());
    } catch (...) {
      FailWithCurrentException().IgnoreError();
    }
  }
  type.destroy(instance);
}

// What a parent learns when a child has stopped for good.
struct ChildExit {
  ActorId parent;
  ActorId child;
  bool daemon;
  bool supervised;
};

void TellParent(LoopContext& context, const ChildExit& exit) {
  const bool top_level =
      exit.parent == LoopLifecycle::Of(context).tree().root();
  if (context.Owns(exit.parent) && !exit.supervised && !top_level) {
    // Unless the parent waits for its children, only a count changes, and that
    // needs no task of its own.
    const LocalActor parent(context, exit.parent);
    Children& children = *parent.cell.Find<Children>();
    if (!children.ending()) return children.OnChildGone(parent, exit.daemon);
  }
  RunWithActor(exit.parent, [child = exit.child, daemon = exit.daemon,
                             top_level](const LocalActor& parent) {
    if (Supervisor* supervisor = parent.cell.Find<Supervisor>())
      supervisor->Remove(child);
    parent.cell.Find<Children>()->OnChildGone(parent, daemon);
    if (top_level)
      LoopLifecycle::Of(parent.context).tree().OnTopLevelActorGone();
  });
}

// Makes the actor's id stale, and lets another actor have its slot.
void FreeSlot(const LocalActor& actor) {
  LoopContext& context = actor.context;
  if (actor.cell.overloaded() || context.flow_hints().must_check_sends) {
    context.flow().OnActorGone(actor.id);
  }
  if (actor.cell.phase() != Phase::kEmpty) context.stats().actors.Add(-1);
  actor.cell.Clear();
  context.table().EraseName(actor.id);
  LoopLifecycle::Of(context).RetireId(context.table(), actor.id);
}

// Ends an actor that has no instance for good, and tells its watchers.
void EndForGood(const LocalActor& actor) {
  ActorCell& cell = actor.cell;
  if (!cell.has_cold_state()) return FreeSlot(actor);
  {
    const TeardownScope scope(actor);
    RejectMailbox(actor);
    cell.Detach(AttachmentKind::kSupervised);  // It holds users' arguments.
  }
  const absl::Status reason = cell.exit_reason();
  const Watchers* watchers = cell.Find<Watchers>();
  const auto to_tell =
      watchers != nullptr ? watchers->InOrder() : std::vector<ReplyAddress>();
  FreeSlot(actor);
  if (!reason.ok())
    LoopLifecycle::Of(actor.context)
        .failure_log()
        .AddExitReason(actor.id, reason);
  for (const ReplyAddress watcher : to_tell) SendStatus(watcher, reason);
}

// The last child of a stopping actor has gone.
void FinishStop(const LocalActor& actor) {
  DestroyInstance(actor);
  ActorCell& cell = actor.cell;
  if (Supervised::WillRestart(cell)) {
    cell.AwaitRestart();
    Unstash(actor);
    return Supervised::ReportDown(actor);
  }
  const ChildExit exit = {.parent = cell.parent(),
                          .child = actor.id,
                          .daemon = cell.daemon(),
                          .supervised = cell.Find<Supervised>() != nullptr};
  EndForGood(actor);
  if (exit.parent) TellParent(actor.context, exit);
}

constexpr EndPolicy kStopChildren = {.end_child = &SendStop,
                                     .on_none_left = &FinishStop};

void RecordFailure(const LocalActor& actor, const absl::Status& error) {
  FailureLog::Failure failure = {
      .id = actor.id,
      .actor = Describe(actor.id),
      .cause = actor.context.activity().cause.get()->name,
      .error = error,
      .time = actor.loop().Now()};
  const std::string text =
      absl::StrCat(failure.actor, " failed in ", std::string(failure.cause),
                   ": ", error.ToString());
  LoopLifecycle::Of(actor.context).failure_log().Add(std::move(failure));
  actor.context.stats().failures.Add(1);
  Log(Supervised::WillRestart(actor.cell) ? Severity::kWarning
                                          : Severity::kError,
      text);
}

// Its parent is not told, since that is being aborted too.
void Abort(const LocalActor& actor) {
  ActorCell& cell = actor.cell;
  const bool spawned = cell.phase() != Phase::kEmpty;
  if (spawned || cell.has_cold_state()) {
    cell.RecordError(absl::CancelledError("its loop was stopped"));
  }
  if (spawned) {
    cell.ForbidRestart();
    cell.BeginStop();
    CancelWhatInstanceOwns(actor);
    DestroyInstance(actor);
  }
  EndForGood(actor);
}

}  // namespace

void BeginStop(const LocalActor& actor) {
  if (actor.cell.phase() == Phase::kStopping) return;
  actor.cell.BeginStop();
  actor.loop().Post([id = actor.id] {
    const LocalActor stopping(*LoopContext::Current(), id);
    CancelWhatInstanceOwns(stopping);
    if (!stopping.cell.has_cold_state()) return FinishStop(stopping);
    Children::EndAll(stopping, kStopChildren);
  });
}

void Fail(const LocalActor& actor, absl::Status error, Fatal fatal) {
  if (error.ok()) error = absl::UnknownError("Fail was given an OK status");
  ActorCell& cell = actor.cell;
  cell.RecordError(error);
  RecordFailure(actor, error);
  ActorTree& tree = LoopLifecycle::Of(actor.context).tree();
  if (!Supervised::WillRestart(cell) &&
      (actor.id == tree.root() || cell.parent() == tree.root())) {
    const Watchers* watchers = cell.Find<Watchers>();
    if (fatal == Fatal::kYes || cell.phase() == Phase::kStarting) {
      tree.OnFatalFailure(error);
    } else if (watchers == nullptr || watchers->empty()) {
      tree.OnUnwatchedFailure(error);
    }
  }
  BeginStop(actor);
}

absl::Status FailWithCurrentException() {
  absl::Status error;
  try {
    throw;
  } catch (const MailboxOverrun& overrun) {
    error = absl::ResourceExhaustedError(overrun.what());
  } catch (...) {
    error = absl::InternalError(DescribeCurrentException());
  }
  Fail(LocalActor::Current(), error);
  return error;
}

void SendStop(ActorId id) {
  RunWithActor(id, [](const LocalActor& actor) {
    if (actor.cell.phase() == Phase::kEmpty) {
      // The ref came by some way other than mail, and overtook the
      // SpawnRequest.
      return actor.loop().PostNext([id = actor.id] { SendStop(id); });
    }
    actor.cell.ForbidRestart();
    BeginStop(actor);
  });
}

void AbortAll(LoopContext& context) {
  for (uint32_t slot = context.table().end() - 1; slot > 0; --slot) {
    Abort({context, context.table().IdAt(slot)});
  }
}

}  // namespace pinwheel::internal
