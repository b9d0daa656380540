// What the core tells flow control, and asks of it. The core only counts mail.
// What happens when there is too much of it is decided in flow/.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_FLOW_CONTROL_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_FLOW_CONTROL_H_

#include <atomic>
#include <cstdint>

#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/mail.h"
#include "pinwheel/loop/internal/activity.h"

namespace pinwheel::internal {

// Each loop has one, and calls it on its own thread.
class FlowControl {
 public:
  virtual ~FlowControl() = default;

  // The running code is about to send a message. False refuses it. A plain send
  // asks only while FlowHints::must_check_sends.
  virtual bool AllowSend(Destination to) = 0;
  // A message has been counted, and its actor is over its limit or has stopped.
  // Unless it was reserved, it may be passed to RejectQueued.
  virtual void OnOverLimit(Envelope& mail, Reserved reserved) = 0;
  // A message has left the backlog of an actor whose cell is overloaded().
  virtual void OnMessageTaken(ActorId actor) = 0;
  // An actor's slot is about to be freed. Called if its cell is overloaded(),
  // or while FlowHints::must_check_sends.
  virtual void OnActorGone(ActorId actor) = 0;
  // The loop has run the local tasks of one iteration.
  virtual void AfterLocalTasks() = 0;
};

// Flow control sets these for its loop, so that the common case can skip the
// calls above.
struct FlowHints {
  // Whether a plain send has to ask AllowSend.
  bool must_check_sends = false;
  // Once a cell is over_limit(), further messages for it are not reported
  // until its backlog reaches this.
  uint64_t next_reported_backlog = 0;
};

// The calls that any thread may make, even after the runtime has gone.
struct GlobalFlowControl {
  // As FlowControl::AllowSend, for a thread that runs no runtime's loop.
  bool (*allow_send)(Destination to);
  // Mail has been put in an inbox, whose depth is as Inbox::SampleDepth gives
  // it.
  void (*on_inbox_depth)(uint32_t inbox, uint64_t depth);
};

// What flow control shares between threads for one slot. It is apart from the
// cell, so that its memory is not touched until there is overload.
struct SharedFlowState {
  Published<uint64_t> mark;  // These two belong to flow/episodes.cc.
  std::atomic<uint32_t> episode;
  // Messages with Reserved::kYes that are on their way from other threads. The
  // sender adds one, and the core takes it off when the message arrives.
  std::atomic<uint32_t> reservations;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_FLOW_CONTROL_H_
