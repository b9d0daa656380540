// The parts of a loop that the actor layer and the simulator build on.

#ifndef PINWHEEL_LOOP_INTERNAL_LOOP_INTERNALS_H_
#define PINWHEEL_LOOP_INTERNAL_LOOP_INTERNALS_H_

#include <cstddef>
#include <utility>

#include "pinwheel/loop/event_loop.h"

namespace pinwheel {

class LoopInternals {
 public:
  explicit LoopInternals(EventLoop& loop) : loop_(loop) {}

  void SetExtension(internal::Extension* extension) {
    loop_.extension_ = extension;
  }
  void SetSleepObserver(internal::SleepObserver* observer) {
    loop_.sleep_observer_ = observer;
  }
  internal::Activity& activity() { return loop_.activity_; }
  mailbox::LocalQueue& local_queue() { return loop_.local_; }
  mailbox::Inbox& inbox() { return loop_.inbox_; }
  mailbox::Outbox& outbox() { return loop_.outbox_; }
  void Post(mailbox::OwnedEnvelope envelope) {
    loop_.PostEnvelope(std::move(envelope));
  }
  void PostNext(mailbox::OwnedEnvelope envelope) {
    loop_.PostEnvelopeNext(std::move(envelope));
  }
  // A fiber, not yet started, whose exception goes to the error handler.
  template <typename F>
  internal::Fiber MakeFiber(F make_task) {
    return loop_.RunFiber(std::move(make_task));
  }
  // As EventLoop::Start, but the task begins within this call.
  template <typename F>
  void StartNow(F make_task) {
    MakeFiber(std::move(make_task)).Start(loop_.fibers_, loop_.activity_);
  }
  size_t timer_count() const {
    return loop_.timers_.size() + loop_.background_timers_.size();
  }
  size_t channel_count() const { return loop_.channels_.size(); }
  const IntrusiveList<internal::FiberState>& fibers() const {
    return loop_.fibers_;
  }

  // For driving a loop by hand, in place of Run.

  using RunScope = EventLoop::RunScope;

  void SetPacer(internal::Pacer* pacer) { loop_.pacer_ = pacer; }
  Selector& selector() { return *loop_.selector_; }
  bool closed() const { return loop_.closed_; }

  // Runs one iteration without blocking. Returns false if the loop has closed.
  bool Step();
  // The time at which Step next has something to do, ignoring descriptors.
  // TimePoint::min() means now, and TimePoint::max() means never.
  TimePoint NextWork();
  // The earliest time at which a timer may be due, ignoring all other work.
  TimePoint NextDeadline() { return loop_.NextDeadline(); }
  // Closes the loop as if it had been stopped.
  void Close() { loop_.Close(); }

 private:
  EventLoop& loop_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_INTERNAL_LOOP_INTERNALS_H_
