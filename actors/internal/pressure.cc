#include "pinwheel/actors/internal/pressure.h"

#include <array>
#include <atomic>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/actors/internal/delivery.h"
#include "pinwheel/actors/internal/sending.h"
#include "pinwheel/loop/log.h"

namespace pinwheel::internal {
namespace {

// SlotExtras::episode holds these flags under a count of episodes.
constexpr uint32_t kActive = 1;
constexpr uint32_t kOverrun = 2;
constexpr uint32_t kEpisodeStep = 4;

// A mark is laid out as an id, with the episode for a generation. The flag says
// that mail made the actor send, so those who send to it are marked in turn.
constexpr uint64_t kRelayed = kIdFlag;

// In batches.
constexpr uint64_t kDeepInbox = 64;

alignas(64) constinit std::atomic<uint32_t> active_episodes = 0;

// Takes the place of a refused envelope, which cannot leave its page.
constexpr auto kGaps = [] {
  std::array<mailbox::EnvelopeType,
             ((sizeof(Envelope) + mailbox::kMaxInlinePayload) / 8) + 1>
      gaps;
  constexpr auto kNothing = [](Envelope&) {};
  for (uint32_t words = 0; words < gaps.size(); ++words) {
    gaps[words] = {
        .run = kNothing, .bytes = words * 8, .drop = kNothing, .name = "a gap"};
  }
  return gaps;
}();

ActorId WholeLoop(uint32_t loop) { return MakeId(loop, 0, kGenerationStep); }

bool SameSlot(uint64_t a, uint64_t b) {
  return a >> kSlotShift == b >> kSlotShift;
}

std::atomic<uint32_t>& EpisodeOf(ActorId root) {
  return Station::Of(root).extras(root).episode;
}

uint64_t OwnMark(ActorId root) {
  const uint32_t episode = EpisodeOf(root).load(std::memory_order_relaxed);
  if ((episode & kActive) == 0) return 0;
  return MakeId(LoopOf(root), SlotOf(root),
                GenerationOf(episode / kEpisodeStep * kGenerationStep));
}

bool IsCurrent(uint64_t mark) {
  return mark != 0 && OwnMark(mark) == (mark & ~kRelayed);
}

// The mark that a sender to `to` takes on.
uint64_t MarkOn(ActorId to) {
  const Station& station = Station::Of(to);
  if (station.slot(to).overflow.get() == Overflow::kSlowSenders) {
    if (const uint64_t mark = OwnMark(to)) return mark;
  }
  const uint64_t mark = station.extras(to).mark.get();
  return (mark & kRelayed) != 0 && IsCurrent(mark) ? mark & ~kRelayed : 0;
}

ActorId RootOf(uint64_t mark) {
  return SlotOf(mark) == 0 ? WholeLoop(LoopOf(mark))
                           : Station::Of(mark).IdAt(SlotOf(mark));
}

// Each returns false if it changes nothing.
bool Activate(ActorId root) {
  uint32_t episode = EpisodeOf(root);
  if ((episode & kActive) != 0 ||
      !EpisodeOf(root).compare_exchange_strong(
          episode, episode + kEpisodeStep + kActive)) {
    return false;
  }
  ++active_episodes;
  return true;
}
bool SetOverrun(ActorId root) {
  uint32_t episode = EpisodeOf(root);
  return (episode & (kActive | kOverrun)) == kActive &&
         EpisodeOf(root).compare_exchange_strong(episode, episode | kOverrun);
}

void Deactivate(ActorId root) {
  EpisodeOf(root) &= ~(kActive | kOverrun);
  --active_episodes;
}

void LogOverrun(const std::string& who, uint64_t backlog) {
  Log(Severity::kError,
      absl::StrCat(who, " has hit the hard limit with a backlog of ", backlog,
                   ", and refuses mail until it has caught up"));
}

void TakeNoteOfPressure(Host& host) {
  host.under_pressure = AnyPressure();
  host.last_route = {};
}

void BeginEpisode(const Resident& root) {
  if (root.slot.congested) return;
  root.slot.congested = true;
  root.slot.tag.set(root.slot.tag.get() | Slot::kDetour);
  Activate(root.id);
  TakeNoteOfPressure(root.host);
}

// Returns whether the actor has just passed its limit in this slice.
bool NoteOnce(const Resident& actor) {
  if (actor.slot.crowded) return false;
  actor.slot.crowded = true;
  actor.host.crowded.push_back(actor.id);
  return true;
}

void TurnAway(const Resident& actor, Envelope& mail, Fate fate) {
  OwnedEnvelope refused = OwnedEnvelope::Take(mail);
  mail.type = &kGaps[mail.type->bytes / 8];
  LoopInternals(actor.host.loop).local_queue().Retract(mail);
  Refuse(actor, std::move(refused), fate);
}

void NoteCrowding(const Resident& actor) {
  Host& host = actor.host;
  NoteOnce(actor);
  const uint32_t backlog = actor.slot.backlog.get();
  if (!host.gauge.Exceeds(backlog, host.station.settings)) return;
  BeginEpisode(actor);
  if (!SetOverrun(actor.id)) return;
  TakeNoteOfPressure(host);
  LogOverrun(Describe(actor.id), backlog);
}

bool HasRoom(const Slot& slot) {
  return slot.backlog.get() <= slot.limit.get() / 2;
}

}  // namespace

bool AnyPressure() {
  return active_episodes.load(std::memory_order_relaxed) != 0;
}

bool IsOverrun(ActorId id) {
  const Site* site = Site::Current();
  uint32_t flags = EpisodeOf(id).load(std::memory_order_relaxed);
  if (site == nullptr || !site->Owns(id)) {
    flags |= EpisodeOf(WholeLoop(LoopOf(id))).load(std::memory_order_relaxed);
  }
  return (flags & kOverrun) != 0;
}

ActorId RootBehind(ActorId to) {
  if (!AnyPressure()) return 0;
  const uint64_t mark = MarkOn(to);
  return mark == 0 ? 0 : RootOf(mark);
}

void OnInboxDepth(uint32_t loop, uint64_t depth) {
  static constinit thread_local BacklogGauge gauge;
  if (Host* host = Host::Current()) TakeNoteOfPressure(*host);
  if (depth < kDeepInbox) {
    if (depth != 0 && !AnyPressure()) gauge.Reset();
    return;
  }
  const ActorId root = WholeLoop(loop);
  if (Activate(root)) {
    // It ends when this is run or dropped, behind what is waiting now.
    struct Ender {
      void operator()(const ActorId* id) const {
        Deactivate(*id);
        delete id;
      }
    };
    std::unique_ptr<ActorId, Ender> episode(new ActorId(root));
    SendBatchNow(loop, mailbox::Batch::OfMail(OwnedEnvelope::OfTask(
                           [ended = std::move(episode)] {})));
  }
  const Station::Settings& settings = Station::At(loop).settings;
  if (settings.hard_limit.get() == 0) return;  // No runtime has used it.
  if (gauge.Exceeds(depth, settings) && SetOverrun(root)) {
    LogOverrun(absl::StrCat("loop ", settings.position.get()), depth);
  }
}

void ReleaseReservation(ActorId to) { --Station::Of(to).extras(to).in_flight; }

void InheritPressure(Host& host, ActorId to) {
  const ActorId sender = host.activity().owner.get();
  if (sender == 0) return;
  uint64_t mark = MarkOn(to);
  if (mark == 0 && !host.Owns(to)) mark = OwnMark(WholeLoop(LoopOf(to)));
  if (mark == 0 || SameSlot(mark, sender)) return;
  if (host.activity().cause.get()->counted) mark |= kRelayed;
  Published<uint64_t>& own = host.station.extras(sender).mark;
  if (!IsCurrent(own.get()) || (own.get() & kRelayed) < (mark & kRelayed)) {
    own.set(mark);
  }
}

ActorId RootAhead(const Resident& actor) {
  if (!AnyPressure()) return 0;
  const uint64_t mark = actor.host.station.extras(actor.id).mark.get();
  return IsCurrent(mark) ? RootOf(mark) : 0;
}

void ClearMark(const Resident& actor) {
  if (RootAhead(actor) == 0) return;
  actor.host.station.extras(actor.id).mark.set(0);
  TakeNoteOfPressure(actor.host);
}

void OnOverLimit(Envelope& mail) {
  const Resident actor(*Host::Current(), mail.target);
  const Overflow policy = actor.slot.overflow.get();
  if (!actor.alive()) {
    TurnAway(actor, mail, Fate::kGone);
  } else if (policy == Overflow::kReject || policy == Overflow::kDropNewest) {
    if (policy == Overflow::kReject && NoteOnce(actor)) {
      Log(Severity::kWarning,
          Describe(actor.id) + " is full, and rejects mail");
    }
    TurnAway(actor, mail, Fate::kFull);
  } else {
    NoteCrowding(actor);
  }
}

void AdmitReserved(Host& host, ActorId to) {
  const Resident actor(host, to);
  if (!host.Count(to) && actor.alive()) NoteCrowding(actor);
}

void AwaitRoom(const Resident& root, ReplyTo waiter) {
  if (HasRoom(root.slot)) return SendStatus(waiter, absl::OkStatus());
  BeginEpisode(root);
  root.cell().room_waiters.push_back(waiter);
}

void ReviewEpisode(const Resident& root) {
  if (HasRoom(root.slot)) EndEpisode(root);
}

void EndEpisode(const Resident& root) {
  if (!root.slot.congested) return;
  root.slot.congested = false;
  Deactivate(root.id);
  UpdateGate(root);
  if (root.slot.cell == nullptr) return;
  for (const ReplyTo waiter : std::exchange(root.slot.cell->room_waiters, {})) {
    SendStatus(waiter, absl::OkStatus());
  }
}

void ReviewPressure(Host& host) {
  for (const ActorId id : host.crowded) {
    const Resident actor(host, id);
    actor.slot.crowded = false;
    if (actor.alive() && actor.slot.backlog.get() > actor.slot.limit.get() &&
        actor.slot.overflow.get() == Overflow::kSlowSenders) {
      BeginEpisode(actor);
    }
  }
  host.crowded.clear();
  TakeNoteOfPressure(host);
  if (!host.under_pressure) host.gauge.Relax(host.loop.Now());
}

}  // namespace pinwheel::internal
