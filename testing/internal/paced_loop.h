// A production EventLoop as one thread of a simulation.
//
// A step is one iteration, whose phases have seeded lengths, or the passing on
// of one message. A real loop's mail leaves whenever a page fills, so other
// threads can act between any two sends of one handler. Here, mail waits in the
// order in which it was sent, and the loop goes on when the last has left.

#ifndef PINWHEEL_TESTING_INTERNAL_PACED_LOOP_H_
#define PINWHEEL_TESTING_INTERNAL_PACED_LOOP_H_

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/internal/loop_internals.h"
#include "pinwheel/loop/internal/pacer.h"
#include "pinwheel/mailbox/local_queue.h"
#include "pinwheel/mailbox/outbox.h"
#include "pinwheel/testing/internal/scheduler.h"

namespace pinwheel::internal::sim {

class PacedLoop final : SimulatedThread, Pacer, mailbox::OutboxInterceptor {
 public:
  // The loop's platform must be a simulated one.
  PacedLoop(Scheduler& scheduler, EventLoop& loop, std::string name);
  // Closes the loop.
  ~PacedLoop();

  EventLoop& loop() const { return loop_; }
  bool closed() { return internals_.closed(); }

  void PauseUntil(TimePoint time);
  void Close() { internals_.Close(); }

  // Adds a line for each thing that the loop still holds.
  void ListLeftovers(std::vector<std::string>& lines);

 private:
  WorkState GetWorkState() override;
  void Step() override;

  uint32_t PhaseLimit() override;
  void OnTask(const mailbox::Envelope& envelope) override;

  void* Allocate(uint32_t inbox, size_t bytes) override;
  void Publish() override;
  void PublishOldest();

  Scheduler& scheduler_;
  EventLoop& loop_;
  LoopInternals internals_;
  const std::string name_;
  const uint32_t longest_phase_;
  TimePoint paused_until_;

  mailbox::LocalQueue held_;
  std::deque<uint32_t> destinations_;  // An inbox for each held envelope.
  mailbox::Outbox outbox_;
};

}  // namespace pinwheel::internal::sim

#endif  // PINWHEEL_TESTING_INTERNAL_PACED_LOOP_H_
