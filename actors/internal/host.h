// One loop of a runtime, and the actors that live on it.

#ifndef PINWHEEL_ACTORS_INTERNAL_HOST_H_
#define PINWHEEL_ACTORS_INTERNAL_HOST_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "pinwheel/actors/dead_letter.h"
#include "pinwheel/actors/inspect.h"
#include "pinwheel/actors/internal/cell.h"
#include "pinwheel/actors/internal/hard_limit.h"
#include "pinwheel/actors/internal/site.h"
#include "pinwheel/loop/internal/extension.h"

namespace pinwheel {

struct RuntimeOptions;

namespace internal {

class RuntimeCore;

class Host final : public Site, Extension {
 public:
  Host(RuntimeCore& core, int position, const RuntimeOptions& options);
  ~Host();

  static Host* Current() { return static_cast<Host*>(Site::Current()); }

  // An id on any loop of this runtime, for an actor that this loop spawns.
  ActorId TakeId(Host& target);
  // Frees the slot of one of this loop's actors.
  void Release(ActorId id);

  RuntimeCore& core;
  const int position;
  uint32_t next_loop;  // For kAnyLoop.

  ActorId building = 0;  // Whose constructor is about to run.
  // The tasks that the constructor has started. They begin when it returns, so
  // that none is left without its actor if it throws.
  std::vector<Fiber> early_tasks;
  ActorId dismantling = 0;  // Whose tasks, members or mail are being destroyed.
  HandleTable<Callback> callbacks;

  std::vector<ActorId> crowded;  // See Slot.
  // The sender and target of the last send under pressure. A run of them is
  // looked at once, until the pressure is next reviewed.
  std::pair<ActorId, ActorId> last_route;
  BacklogGauge gauge;
  uint32_t pushes = 0;

  std::vector<Recipient<DeadLetter>> dead_letter_subscribers;
  std::deque<FailureInfo> failures;
  // The latest actors that ended for good with an error.
  std::deque<std::pair<ActorId, absl::Status>> obituaries;

 private:
  void OnEnter() override { current_ = this; }
  void OnLeave() override { current_ = nullptr; }
  void OnArrival(mailbox::Cursor mail) override;
  void OnSliceEnd() override;
  void OnClose() override;

  bool IsKnownCrowd(ActorId to) const;

  // Unused ids, by the position of their loop.
  std::vector<std::vector<ActorId>> spare_ids_;
};

// An actor, seen from its own loop.
struct Resident {
  Resident(Host& host, ActorId id)
      : host(host), id(id), slot(host.station.slot(id)) {}

  // For a control task: empty if the actor has gone.
  static std::optional<Resident> Find(ActorId id) {
    Host* host = Host::Current();
    if (host == nullptr || !host->station.slot(id).Holds(id)) return {};
    return Resident(*host, id);
  }
  // The actor whose code is running.
  static Resident Current() {
    Host& host = *Host::Current();
    return {host, host.activity().owner.get()};
  }

  bool alive() const { return slot.Holds(id); }
  Cell& cell() const {
    if (slot.cell == nullptr) slot.cell = new Cell;
    return *slot.cell;
  }

  Host& host;
  ActorId id;
  Slot& slot;
};

// Runs `task` with an actor on that actor's loop, in the order of its mail but
// without waiting for its turn. Nothing happens if the actor has gone.
template <typename F>
void Visit(ActorId id, F task) {
  SendControl(id, [id, task = std::move(task)]() mutable {
    if (const std::optional<Resident> actor = Resident::Find(id)) task(*actor);
  });
}

// What reports show where there is no message.
constexpr mailbox::EnvelopeType Cause(std::string_view name) {
  mailbox::EnvelopeType type = {};
  type.name = name;
  return type;
}

// Makes an actor the current one for a scope.
class ActingAs {
 public:
  ActingAs(const Resident& actor, const mailbox::EnvelopeType& cause)
      : activity_(actor.host.activity()),
        owner_(activity_.owner.get()),
        cause_(activity_.cause.get()) {
    activity_.cause.set(&cause);
    activity_.owner.set(actor.id);
  }
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;
  ~ActingAs() {
    activity_.owner.set(owner_);
    activity_.cause.set(cause_);
  }

 private:
  Activity& activity_;
  ActorId owner_;
  const mailbox::EnvelopeType* cause_;
};

}  // namespace internal
}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_INTERNAL_HOST_H_
