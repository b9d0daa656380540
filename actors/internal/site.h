// A runtime's loop, as far as sending needs to know it. Host is the rest.

#ifndef PINWHEEL_ACTORS_INTERNAL_SITE_H_
#define PINWHEEL_ACTORS_INTERNAL_SITE_H_

#include <cstddef>
#include <cstdint>

#include "pinwheel/actors/internal/id.h"
#include "pinwheel/actors/internal/station.h"
#include "pinwheel/actors/stats.h"
#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/internal/loop_internals.h"

namespace pinwheel::internal {

// Sees to a message for which Site::Count has returned false.
void OnOverLimit(mailbox::Envelope& mail);

class Site {
 public:
  // The site that this thread is running, or null.
  static Site* Current() { return current_; }

  bool Owns(uint64_t address) const { return LoopOf(address) == index; }
  Activity& activity() { return LoopInternals(loop).activity(); }

  // Whether a send has to look out for congestion, or carry a trace.
  bool NeedsCare() { return under_pressure || activity().trace != nullptr; }

  // Room at the back of the way to `address`.
  void* Allocate(uint64_t address, size_t bytes) {
    LoopInternals queues(loop);
    return Owns(address) ? queues.local_queue().Allocate(bytes)
                         : queues.outbox().Allocate(LoopOf(address), bytes);
  }

  // Adds a message to a backlog. Returns false if that is over its limit, or if
  // the actor has gone.
  bool Count(ActorId to) {
    stats.queued.Add(1);
    Slot& slot = station.slot(to);
    if (!slot.Holds(to)) [[unlikely]] {
      return false;
    }
    const uint32_t backlog = slot.backlog.get() + 1;
    slot.backlog.set(backlog);
    return backlog <= slot.limit.get();
  }
  void Uncount(Slot& slot) {
    slot.backlog.set(slot.backlog.get() - 1);
    stats.taken.Add(1);
  }
  // Counts a message that has reached this loop, which may turn it away.
  void Admit(mailbox::Envelope& mail) {
    if (!Count(mail.target)) [[unlikely]] {
      OnOverLimit(mail);
    }
  }

  EventLoop loop;
  const uint32_t index;
  bool under_pressure = false;
  Station& station;
  ActorStats stats;

 protected:
  explicit Site(const LoopOptions& options)
      : loop(options),
        index(LoopInternals(loop).inbox().index()),
        station(Station::At(index)) {}
  ~Site() = default;

  static inline constinit thread_local Site* current_ = nullptr;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_SITE_H_
