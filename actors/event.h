// A flag that coroutines on one loop can wait for.
//
//   Task<> OnDrain() { co_await idle_.Wait(); }
//   void On(Finished) { if (--running_ == 0) idle_.Set(); }

#ifndef PINWHEEL_ACTORS_EVENT_H_
#define PINWHEEL_ACTORS_EVENT_H_

#include <coroutine>

#include "pinwheel/loop/internal/list.h"
#include "pinwheel/loop/waiter.h"

namespace pinwheel {

// It must outlive the start of each wait. Those that it leaves behind when it
// is destroyed wait until they are cancelled.
class Event {
 public:
  class [[nodiscard]] Awaiter : public internal::ListNode {
   public:
    explicit Awaiter(Event& event) : event_(event) {}
    Awaiter(Awaiter&& other) noexcept : event_(other.event_) {}

    bool await_ready() const { return event_.set_; }
    void await_suspend(std::coroutine_handle<> handle) {
      waiter_.Suspend(handle, "an event");
      event_.awaiters_.PushBack(*this);
    }
    void await_resume() const {}

   private:
    friend class Event;

    Event& event_;
    Waiter waiter_;
  };

  // Those who wait resume from the back of the loop's queue.
  void Set() {
    set_ = true;
    while (Awaiter* awaiter = awaiters_.PopFront()) {
      awaiter->waiter_.ResumeLater();
    }
  }
  void Reset() { set_ = false; }
  bool is_set() const { return set_; }

  Awaiter Wait() { return Awaiter(*this); }

 private:
  bool set_ = false;
  internal::List<Awaiter> awaiters_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_EVENT_H_
