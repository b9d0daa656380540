// One loop of a runtime, with the table of the actors that live on it. It finds
// the queue for each envelope that its thread sends, and counts each message
// that reaches it.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_LOOP_CONTEXT_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_LOOP_CONTEXT_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/actor_table.h"
#include "pinwheel/actors/internal/core/attachment.h"
#include "pinwheel/actors/internal/core/flow_control.h"
#include "pinwheel/actors/internal/core/mail.h"
#include "pinwheel/actors/stats.h"
#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/handle_table.h"
#include "pinwheel/loop/internal/extension.h"
#include "pinwheel/loop/internal/loop_internals.h"

namespace pinwheel::internal {

// Use it on its loop's thread. Only loop(), inbox(), table() and stats() are
// for any thread, once it has been set up. It is aligned so that what every
// send touches keeps its place in the cache lines.
class alignas(64) LoopContext final : Extension {
 public:
  // What the runtime hears of. It is called on the loop's thread.
  class Observer {
   public:
    virtual void OnDeadLetter(ActorId target, std::string_view message,
                              DeadLetterReason reason) = 0;
    // The loop has stopped for good, and its actors must be destroyed.
    virtual void OnClose() = 0;

   protected:
    ~Observer() = default;
  };

  LoopContext(const LoopOptions& options, const TableSettings& settings,
              Observer& observer);
  // Closes the loop, if it has not closed yet.
  ~LoopContext();

  // Completes the set-up. The loop must not run before this, and both objects
  // must outlive this one.
  void Connect(FlowControl& flow, Attachment& attachment);

  // The context whose loop this thread is running, or null.
  static LoopContext* Current() { return current_; }

  EventLoop& loop() { return loop_; }
  uint32_t inbox() const { return inbox_; }
  ActorTable& table() const { return table_; }
  ActorStats& stats() { return stats_; }
  Activity& activity() { return LoopInternals(loop_).activity(); }
  FlowControl& flow() const { return *flow_; }
  FlowHints& flow_hints() { return flow_hints_; }
  Observer& observer() const { return observer_; }
  // What lifecycle/ keeps for this loop.
  Attachment& attachment() const { return *attachment_; }
  HandleTable<Callback>& callbacks() { return callbacks_; }

  bool Owns(ActorId id) const { return id.inbox() == inbox_; }
  // The actor whose code is running, if any.
  ActorId current_actor() { return ActorId::FromBits(activity().owner.get()); }
  // The actor whose tasks, members or mail are being destroyed, if any.
  ActorId actor_in_teardown() const { return in_teardown_; }
  void SetActorInTeardown(ActorId id) { in_teardown_ = id; }

  // Memory for an envelope, at the back of the queue that leads to an inbox.
  void* Allocate(uint32_t inbox, size_t bytes) {
    LoopInternals queues(loop_);
    return inbox == inbox_ ? queues.local_queue().Allocate(bytes)
                           : queues.outbox().Allocate(inbox, bytes);
  }

  // Adds a message to the backlog of an actor of this loop. Returns false if
  // that is over its limit, or if the actor has stopped.
  bool Count(ActorId to) {
    stats_.queued.Add(1);
    ActorCell& cell = table_.cell(to);
    if (!cell.Holds(to)) [[unlikely]] {
      return false;
    }
    return cell.AddToBacklog() <= cell.limit();
  }
  void Uncount(ActorCell& cell) {
    cell.RemoveFromBacklog();
    stats_.taken.Add(1);
  }
  // Counts a message for `to` that has reached this loop. Flow control may turn
  // it away, and then leaves an envelope that is not `counted` in its place.
  void Admit(ActorId to, Envelope& mail) {
    if (!Count(to)) [[unlikely]] {
      ReportOverLimit(mail);
    }
  }
  // The same for a message with Reserved::kYes, whose flag it clears.
  void AdmitReserved(Envelope& mail);

 private:
  void ReportOverLimit(Envelope& mail);

  void OnEnter() override { current_ = this; }
  void OnLeave() override { current_ = nullptr; }
  void OnArrival(mailbox::Cursor mail) override;
  void AfterLocalTasks() override { flow_->AfterLocalTasks(); }
  void OnClose() override { observer_.OnClose(); }

  static inline constinit thread_local LoopContext* current_ = nullptr;

  EventLoop loop_;
  const uint32_t inbox_;
  ActorTable& table_;
  FlowHints flow_hints_;
  ActorStats stats_;

  FlowControl* flow_ = nullptr;
  Observer& observer_;
  Attachment* attachment_ = nullptr;
  HandleTable<Callback> callbacks_;
  ActorId in_teardown_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_LOOP_CONTEXT_H_
