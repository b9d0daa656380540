// An actor's entry in its loop's table: all that an idle actor costs, besides
// its own object. Both structures are valid when zeroed.

#ifndef PINWHEEL_ACTORS_INTERNAL_SLOT_H_
#define PINWHEEL_ACTORS_INTERNAL_SLOT_H_

#include <atomic>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/id.h"
#include "pinwheel/actors/options.h"
#include "pinwheel/loop/internal/activity.h"
#include "pinwheel/mailbox/envelope.h"

namespace pinwheel {

class ActorBase;

namespace internal {

struct Cell;

// Ends the life of the envelope's payload, and never throws.
using Handler = void (*)(ActorBase*, mailbox::Envelope&);

// What all actors of one class share. A hook that the class lacks is null.
struct ActorClass {
  const Handler* handlers;  // In the order of the protocol.
  void (*start)(ActorBase*) = nullptr;
  void (*drain)(ActorBase*) = nullptr;
  void (*stop)(ActorBase*, const absl::Status&) = nullptr;
  void (*destroy)(ActorBase*);
  std::string_view name;
};

enum class Phase : uint8_t {
  kUnborn,   // Free, or spawned with its birth still in the mail.
  kDormant,  // Waiting for its supervisor to start it.
  kStarting,
  kRunning,
  kStopping,
};

// Written by its loop's thread, except that a spawner sets `limit` and
// `overflow`. Any thread may read the published parts.
struct Slot {
  static constexpr uint32_t kDetour = kIdFlag;

  bool Holds(ActorId id) const {
    return (tag.get() & ~kDetour) == static_cast<uint32_t>(id);
  }

  // The low half of the actor's id, plus kDetour whenever mail needs more than
  // a call of its handler. So delivery makes one comparison.
  Published<uint32_t> tag;
  // The actor's messages that are queued, parked or stashed on its loop.
  Published<uint32_t> backlog;
  Published<uint32_t> limit;
  Published<Overflow> overflow;
  Phase phase;
  bool busy : 1;       // A handler is suspended.
  bool pumping : 1;    // A task that delivers parked mail is queued.
  bool crowded : 1;    // It passed its limit in this slice.
  bool congested : 1;  // It is the root of a congestion episode.
  bool times_idleness : 1;
  bool draining : 1;
  bool doomed : 1;  // It will not be restarted.
  bool daemon : 1;
  ActorBase* actor;
  Published<const ActorClass*> type;
  Cell* cell;
  ActorId parent;
};

static_assert(sizeof(Slot) == 48);

// The part of an entry that only overload and failure touch. See pressure.cc.
struct SlotExtras {
  Published<uint64_t> mark;
  std::atomic<uint32_t> episode;
  // Messages that other threads have admitted and that have not yet arrived.
  std::atomic<uint32_t> in_flight;
  // Why the generations up to this one ended is no longer known.
  uint32_t forgotten;
};

}  // namespace internal
}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_INTERNAL_SLOT_H_
