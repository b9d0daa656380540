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

// A mark is laid out as the bottleneck's id, with the episode for its
// generation.
using Mark = FlaggedId<Relayed>;

alignas(64) constinit std::atomic<uint32_t> active_episodes = 0;

std::atomic<uint32_t>& EpisodeOf(ActorId bottleneck) {
  return ActorTable::Of(bottleneck).flow_state(bottleneck).episode;
}

Mark MarkOf(const ActorTable& table, ActorId id) {
  return Mark::FromBits(table.flow_state(id).mark.get());
}

// The mark that names a bottleneck's episode, or none if it has none.
Mark MarkFrom(ActorId bottleneck) {
  const uint32_t episode =
      EpisodeOf(bottleneck).load(std::memory_order_relaxed);
  if ((episode & kActive) == 0) return {};
  const uint32_t number = (episode / kEpisodeStep) & ActorId::kMaxGeneration;
  return {ActorId(bottleneck.inbox(), bottleneck.slot(), number), Relayed::kNo};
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

ActorId BottleneckOf(Mark mark) {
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

bool OpenEpisode(ActorId bottleneck) {
  uint32_t episode = EpisodeOf(bottleneck);
  if ((episode & kActive) != 0 ||
      !EpisodeOf(bottleneck)
           .compare_exchange_strong(episode,
                                    episode + kEpisodeStep + kActive)) {
    return false;
  }
  ++active_episodes;
  return true;
}

bool SetOverrun(ActorId bottleneck) {
  uint32_t episode = EpisodeOf(bottleneck);
  return (episode & (kActive | kOverrun)) == kActive &&
         EpisodeOf(bottleneck)
             .compare_exchange_strong(episode, episode | kOverrun);
}

void CloseEpisode(ActorId bottleneck) {
  EpisodeOf(bottleneck) &= ~(kActive | kOverrun);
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

ActorId BottleneckOfTarget(ActorId to) {
  if (!AnyEpisode()) return {};
  const Mark mark = MarkForSendersTo(to);
  return mark ? BottleneckOf(mark) : ActorId();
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

ActorId BottleneckOfSender(const LocalActor& actor) {
  if (!AnyEpisode()) return {};
  const Mark mark = MarkOf(actor.context.table(), actor.id);
  return IsCurrent(mark) ? BottleneckOf(mark) : ActorId();
}

void EraseMark(const LocalActor& actor) {
  actor.context.table().flow_state(actor.id).mark.set(0);
}

}  // namespace pinwheel::internal
