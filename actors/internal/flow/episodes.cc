#include "actors/internal/flow/episodes.h"

#include <atomic>

namespace pinwheel::internal {
namespace {

// SharedFlowState::episode holds these flags under a count of episodes.
constexpr uint32_t kActive = 1;
constexpr uint32_t kOverrun = 2;
constexpr uint32_t kEpisodeStep = 4;

// Whether a message made the marked actor send. If so it is a relay, and those
// who send to it are marked too.
enum class Relayed : bool { kNo, kYes };

// A mark is laid out as the root's id, with the episode for its generation.
using Mark = FlaggedId<Relayed>;

alignas(64) constinit std::atomic<uint32_t> active_episodes = 0;

std::atomic<uint32_t>& EpisodeOf(ActorId root) {
  return ActorTable::Of(root).flow_state(root).episode;
}

Mark MarkOf(const ActorTable& table, ActorId id) {
  return Mark::FromBits(table.flow_state(id).mark.get());
}

// The mark that names a root's episode, or none if it has none.
Mark MarkFrom(ActorId root) {
  const uint32_t episode = EpisodeOf(root).load(std::memory_order_relaxed);
  if ((episode & kActive) == 0) return {};
  const uint32_t number = (episode / kEpisodeStep) & ActorId::kMaxGeneration;
  return {ActorId(root.inbox(), root.slot(), number), Relayed::kNo};
}

bool IsCurrent(Mark mark) {
  return mark && MarkFrom(mark.id()).id() == mark.id();
}

// The mark that a sender to `to` takes on, if any.
Mark MarkForSendersTo(ActorId to) {
  const ActorTable& table = ActorTable::Of(to);
  if (table.cell(to).overflow() == Overflow::kSlowSenders) {
    if (const Mark own = MarkFrom(to); own) return own;
  }
  const Mark mark = MarkOf(table, to);
  return mark.flag() == Relayed::kYes && IsCurrent(mark) ? mark : Mark();
}

ActorId RootOf(Mark mark) {
  const ActorId place = mark.id();
  return place.slot() == 0 ? ActorId::OfLoop(place.inbox())
                           : ActorTable::Of(place).IdAt(place.slot());
}

bool Names(Mark mark, ActorId actor) {
  return mark.id().inbox() == actor.inbox() && mark.id().slot() == actor.slot();
}

}  // namespace

bool AnyEpisode() {
  return active_episodes.load(std::memory_order_relaxed) != 0;
}

bool OpenEpisode(ActorId root) {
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

void CloseEpisode(ActorId root) {
  EpisodeOf(root) &= ~(kActive | kOverrun);
  --active_episodes;
}

bool IsOverrun(ActorId id) {
  const LoopContext* context = LoopContext::Current();
  uint32_t flags = EpisodeOf(id).load(std::memory_order_relaxed);
  if (context == nullptr || !context->Owns(id)) {
    flags |=
        EpisodeOf(ActorId::OfLoop(id.inbox())).load(std::memory_order_relaxed);
  }
  return (flags & kOverrun) != 0;
}

ActorId RootBehind(ActorId to) {
  if (!AnyEpisode()) return {};
  const Mark mark = MarkForSendersTo(to);
  return mark ? RootOf(mark) : ActorId();
}

void MarkSender(LoopContext& context, ActorId to) {
  const ActorId sender = context.current_actor();
  if (!sender) return;
  Mark source = MarkForSendersTo(to);
  if (!source && !context.Owns(to))
    source = MarkFrom(ActorId::OfLoop(to.inbox()));
  if (!source || Names(source, sender)) return;
  const Mark mark(source.id(),
                  Relayed{context.activity().cause.get()->counted});
  const Mark old = MarkOf(context.table(), sender);
  if (!IsCurrent(old) || old.flag() < mark.flag()) {
    context.table().flow_state(sender).mark.set(mark.bits());
  }
}

ActorId RootAhead(const LocalActor& actor) {
  if (!AnyEpisode()) return {};
  const Mark mark = MarkOf(actor.context.table(), actor.id);
  return IsCurrent(mark) ? RootOf(mark) : ActorId();
}

void EraseMark(const LocalActor& actor) {
  actor.context.table().flow_state(actor.id).mark.set(0);
}

}  // namespace pinwheel::internal
