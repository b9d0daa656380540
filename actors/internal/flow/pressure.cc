#include "actors/internal/flow/pressure.h"

#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "actors/internal/flow/episodes.h"
#include "pinwheel/actors/internal/ask/reply.h"
#include "pinwheel/actors/internal/core/control.h"
#include "pinwheel/actors/internal/core/delivery.h"
#include "pinwheel/loop/log.h"

namespace pinwheel::internal {
namespace {

// In batches.
constexpr uint64_t kDeepInbox = 64;

// What an overloaded actor needs.
struct OverloadState final : Attachment {
  static constexpr AttachmentKind kKind = AttachmentKind::kFlow;

  std::vector<ReplyAddress> waiters;
  size_t excess_work = 0;
};

bool HasCapacity(const ActorCell& cell) {
  if (cell.backlog() > cell.limit() / 2) return false;
  const OverloadState* state = cell.Find<OverloadState>();
  return state == nullptr || state->excess_work == 0;
}

bool IsRefused(Destination to) {
  return to.flag() == Reserved::kNo && IsOverrun(to.id());
}

void LogOverrun(const std::string& who, uint64_t backlog) {
  Log(Severity::kError,
      absl::StrCat(who, " has hit the hard limit with a backlog of ", backlog,
                   ", and refuses mail until it has caught up"));
}

// A loop's episode ends when this task, which goes behind what is in its inbox
// now, is run or dropped.
void CloseEpisodeWhenCaughtUp(ActorId loop) {
  struct Closer {
    void operator()(const ActorId* bottleneck) const {
      CloseEpisode(*bottleneck);
      delete bottleneck;
    }
  };
  std::unique_ptr<ActorId, Closer> episode(new ActorId(loop));
  SendBatchNow(loop.inbox(), mailbox::Batch::OfMail(OwnedEnvelope::OfTask(
                                 [closed = std::move(episode)] {})));
}

}  // namespace

constinit const GlobalFlowControl Pressure::kGlobal = {
    .allow_send =
        [](Destination to) { return !AnyEpisode() || !IsRefused(to); },
    .on_inbox_depth = &OnInboxDepth};

void Pressure::OnInboxDepth(uint32_t inbox, uint64_t depth) {
  static constinit thread_local BacklogGauge gauge;
  if (const LoopContext* context = LoopContext::Current())
    Of(*context).Refresh();
  if (depth < kDeepInbox) {
    if (depth != 0 && !AnyEpisode()) gauge.Reset();
    return;
  }
  const ActorId bottleneck = ActorId::OfLoop(inbox);
  const ActorTable& table = ActorTable::At(inbox);
  if (OpenEpisode(bottleneck)) CloseEpisodeWhenCaughtUp(bottleneck);
  if (table.hard_limit() == 0) return;  // No runtime has used it.
  if (gauge.Exceeds(depth, table) && SetOverrun(bottleneck)) {
    LogOverrun(absl::StrCat("loop ", table.loop_number()), depth);
  }
}

bool Pressure::AllowSend(Destination to) {
  const std::pair route(context_.current_actor(), to.id());
  if (route == last_route_ || !to.id() || !AnyEpisode()) return true;
  if (IsRefused(to)) return false;
  MarkSender(context_, to.id());
  if (to.flag() == Reserved::kNo) last_route_ = route;
  return true;
}

void Pressure::OnOverLimit(Envelope& mail, Reserved reserved) {
  const LocalActor actor(context_, TargetOf(mail));
  if (!actor.alive()) {
    if (reserved == Reserved::kNo)
      RejectQueued(actor, mail, DeadLetterReason::kStopped);
    return;
  }
  const Overflow policy = actor.cell.overflow();
  if (reserved == Reserved::kNo &&
      (policy == Overflow::kReject || policy == Overflow::kDropNewest)) {
    if (policy == Overflow::kReject && NoteOverLimit(actor)) {
      Log(Severity::kWarning,
          Describe(actor.id) + " is full, and rejects mail");
    }
    return RejectQueued(actor, mail, DeadLetterReason::kFull);
  }
  NoteOverLimit(actor);
  CheckHardLimit(actor, actor.cell.backlog());
}

void Pressure::OnMessageTaken(ActorId actor) {
  const LocalActor bottleneck(context_, actor);
  if (HasCapacity(bottleneck.cell)) EndEpisode(bottleneck);
}

void Pressure::OnActorGone(ActorId actor) {
  const LocalActor gone(context_, actor);
  EndEpisode(gone);
  ClearMark(gone);
}

void Pressure::AfterLocalTasks() {
  for (const ActorId id : over_limit_) {
    const LocalActor actor(context_, id);
    ActorCell& cell = actor.cell;
    cell.SetOverLimit(false);
    if (actor.alive() && cell.backlog() > cell.limit() &&
        cell.overflow() == Overflow::kSlowSenders) {
      BeginEpisode(actor);
    }
  }
  over_limit_.clear();
  Refresh();
  if (!context_.flow_hints().must_check_sends)
    gauge_.Relax(context_.loop().Now());
}

void Pressure::AwaitCapacity(const LocalActor& bottleneck,
                             ReplyAddress waiter) {
  if (HasCapacity(bottleneck.cell)) return SendStatus(waiter, absl::OkStatus());
  BeginEpisode(bottleneck);
  bottleneck.cell.FindOrAttach<OverloadState>().waiters.push_back(waiter);
}

void Pressure::SetExcessWork(const LocalActor& actor, size_t items) {
  actor.cell.FindOrAttach<OverloadState>().excess_work = items;
  if (items == 0) return OnMessageTaken(actor.id);
  BeginEpisode(actor);
  CheckHardLimit(actor, items);
}

void Pressure::ClearMark(const LocalActor& actor) {
  if (!BottleneckOfSender(actor)) return;
  EraseMark(actor);
  Refresh();
}

// Returns whether this is the first time in this iteration.
bool Pressure::NoteOverLimit(const LocalActor& actor) {
  if (actor.cell.over_limit()) return false;
  actor.cell.SetOverLimit(true);
  over_limit_.push_back(actor.id);
  return true;
}

void Pressure::CheckHardLimit(const LocalActor& actor, uint64_t backlog) {
  const bool exceeded = gauge_.Exceeds(backlog, context_.table());
  context_.flow_hints().next_reported_backlog =
      gauge_.NextBacklogToCheck(context_.table());
  if (!exceeded) return;
  BeginEpisode(actor);
  if (!SetOverrun(actor.id)) return;
  Refresh();
  LogOverrun(Describe(actor.id), backlog);
}

void Pressure::BeginEpisode(const LocalActor& bottleneck) {
  if (bottleneck.cell.overloaded()) return;
  bottleneck.cell.SetOverloaded(true);
  OpenEpisode(bottleneck.id);
  Refresh();
}

void Pressure::EndEpisode(const LocalActor& bottleneck) {
  if (!bottleneck.cell.overloaded()) return;
  bottleneck.cell.SetOverloaded(false);
  CloseEpisode(bottleneck.id);
  OverloadState* state = bottleneck.cell.Find<OverloadState>();
  if (state == nullptr) return;
  for (const ReplyAddress waiter : std::exchange(state->waiters, {})) {
    SendStatus(waiter, absl::OkStatus());
  }
}

// Catches up with the episodes of other threads.
void Pressure::Refresh() {
  context_.flow_hints().must_check_sends = AnyEpisode();
  last_route_ = {};
}

}  // namespace pinwheel::internal
