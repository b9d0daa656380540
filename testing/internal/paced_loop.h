// A production EventLoop as one thread of a simulation.
//
// One step either runs one iteration, with phase lengths chosen by the seed, or
// delivers one message to another loop. A real loop publishes its messages
// whenever a page fills, so other threads can act between any two sends of one
// handler. To reproduce that, this class holds outgoing messages and delivers
// them in order, one in each step. The loop runs its next iteration only when
// all of them have been delivered.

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

  // Adds a line for each actor and coroutine that still exists on the loop, and
  // one for its timers.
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
