// The cells and names of the actors of one loop.
//
// There is a table for each inbox index. It serves one loop after another and
// is never freed. So any id that was ever issued leads to valid memory, on any
// thread, and its generation is never issued again.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_ACTOR_TABLE_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_ACTOR_TABLE_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "pinwheel/actors/internal/core/actor_cell.h"
#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/flow_control.h"
#include "pinwheel/mailbox/inbox.h"

namespace pinwheel {

class LoopDriver;

namespace internal {

// What the runtime that uses a table has chosen.
struct TableSettings {
  int loop_number = 0;  // In its runtime.
  uint32_t mailbox_limit = 0;
  uint32_t hard_limit = 0;
  uint64_t hard_limit_bytes = 0;
  LoopDriver* driver = nullptr;  // Null for threads.
  const GlobalFlowControl* flow = nullptr;
};

// Any thread may call any method, unless it says otherwise.
class ActorTable {
 public:
  static ActorTable& At(uint32_t inbox) {
    ActorTable* table = tables_[inbox].load(std::memory_order_acquire);
    return table != nullptr ? *table : Create(inbox);
  }
  static ActorTable& Of(ActorId id) { return At(id.inbox()); }

  // A runtime calls these before its loop starts, and after it has closed.
  // Close makes every id stale.
  void Open(const TableSettings& settings);
  void Close();

  // Each of these is zero or null until a runtime has opened the table.
  int loop_number() const { return loop_number_.get(); }
  uint32_t hard_limit() const { return hard_limit_.get(); }
  uint64_t hard_limit_bytes() const { return hard_limit_bytes_.get(); }
  LoopDriver* driver() const { return driver_.get(); }
  const GlobalFlowControl* flow() const { return flow_.get(); }

  // These ignore the id's generation.
  ActorCell& cell(ActorId id) const { return ChunkOf(id).cells[Offset(id)]; }
  SharedFlowState& flow_state(ActorId id) const {
    return ChunkOf(id).flow[Offset(id)];
  }

  // The id of whatever is in a slot now.
  ActorId IdAt(uint32_t slot) const;
  // No slot at or past this one is in use.
  uint32_t end();

  // Moves up to `count` unused ids to `ids`, and at least one. Throws
  // std::length_error if there is none.
  void TakeIds(size_t count, std::vector<ActorId>& ids);
  void ReturnIds(size_t count, std::vector<ActorId>& ids);
  // On the table's loop. Makes an id stale, and returns the next one for its
  // slot, or none if the slot has used up its generations.
  ActorId Retire(ActorId id);

  // On the table's loop. A loop remembers only its latest failures. These tell
  // an actor that stopped cleanly from one whose failure may be forgotten.
  void ForgetExitReason(ActorId id);
  bool IsExitReasonForgotten(ActorId id) const;

  void SetName(ActorId id, std::string name);
  void EraseName(ActorId id);
  std::string NameOf(ActorId id);

 private:
  static constexpr uint32_t kChunkSlots = 4096;

  // What needs a lock. It is defined in the .cc file, which keeps <map> and
  // <mutex> out of every file that sends a message.
  struct Guarded;

  struct Chunk {
    ActorCell cells[kChunkSlots];
    SharedFlowState flow[kChunkSlots];
    uint32_t last_forgotten_generation[kChunkSlots];
  };

  static ActorTable& Create(uint32_t inbox);
  explicit ActorTable(uint32_t inbox);

  static uint32_t Offset(ActorId id) { return id.slot() % kChunkSlots; }
  Chunk& ChunkOf(ActorId id) const { return *chunks_[id.slot() / kChunkSlots]; }
  void AddChunkFor(uint32_t slot);

  static inline constinit std::array<std::atomic<ActorTable*>,
                                     mailbox::Inbox::kMaxInboxes>
      tables_ = {};

  // An entry is written before any id in its chunk is issued.
  std::array<Chunk*, ActorId::kMaxSlots / kChunkSlots> chunks_ = {};
  const uint32_t inbox_;
  Published<int> loop_number_;
  Published<uint32_t> mailbox_limit_;
  Published<uint32_t> hard_limit_;
  Published<uint64_t> hard_limit_bytes_;
  Published<LoopDriver*> driver_;
  Published<const GlobalFlowControl*> flow_;
  std::atomic<size_t> name_count_ = 0;  // Lets EraseName skip the lock.
  Guarded& guarded_;
};

// Any thread. An actor counts as alive from its spawn to its final stop.
inline bool IsAlive(ActorId id) {
  return ActorTable::Of(id).cell(id).Holds(id);
}

// Any thread. `Worker "name" <loop.slot>`.
std::string Describe(ActorId id);

// Any thread. What a loop is running: "Worker <0.3>, in Job", or "a task".
std::string DescribeActivity(const Activity& activity);

// Any thread. Gives back the place that a reserved message had taken.
inline void ReleaseReservation(ActorId id) {
  --ActorTable::Of(id).flow_state(id).reservations;
}

// Any thread. The id that a number from users' code stands for, or none if that
// leads to no cell.
ActorId CheckedId(uint64_t bits);

// The actor that can end a fiber's wait, if there is one.
inline ActorId AwaitedActor(const FiberState& fiber) {
  return CheckedId(fiber.current_wait().whom);
}

}  // namespace internal
}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_ACTOR_TABLE_H_
