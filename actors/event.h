// A flag that coroutines on one loop can wait for.
//
//   Task<> OnDrain() { co_await idle_.Wait(); }
//   void On(Finished) { if (--running_ == 0) idle_.Set(); }

#ifndef PINWHEEL_ACTORS_EVENT_H_
#define PINWHEEL_ACTORS_EVENT_H_

#include "pinwheel/loop/change_signal.h"

namespace pinwheel {

// It must exist when a wait begins. Coroutines that are still waiting when it
// is destroyed stay suspended until they are cancelled.
class Event {
 public:
  class [[nodiscard]] Awaiter : public ChangeSignal::Awaiter {
   public:
    explicit Awaiter(Event& event)
        : ChangeSignal::Awaiter(event.signal_, "an event"), event_(event) {}

    bool await_ready() const { return event_.set_; }

   private:
    Event& event_;
  };

  // Those who wait resume from the back of the loop's queue.
  void Set() {
    set_ = true;
    signal_.Notify();
  }
  void Reset() { set_ = false; }
  bool is_set() const { return set_; }

  Awaiter Wait() { return Awaiter(*this); }

 private:
  bool set_ = false;
  ChangeSignal signal_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_EVENT_H_
