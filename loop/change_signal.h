// Lets coroutines on one loop wait for something to change.
//
//   while (!done) co_await changed.Wait("the end");

#ifndef PINWHEEL_LOOP_CHANGE_SIGNAL_H_
#define PINWHEEL_LOOP_CHANGE_SIGNAL_H_

#include <coroutine>

#include "pinwheel/loop/intrusive_list.h"
#include "pinwheel/loop/waiter.h"

namespace pinwheel {

// It must outlive the start of each wait. Those that it leaves behind when it
// is destroyed wait until they are cancelled.
class ChangeSignal {
 public:
  class [[nodiscard]] Awaiter : public IntrusiveNode {
   public:
    Awaiter(ChangeSignal& signal, const char* what)
        : signal_(signal), what_(what) {}
    Awaiter(Awaiter&& other) noexcept : Awaiter(other.signal_, other.what_) {}

    bool await_ready() const { return false; }
    void await_suspend(std::coroutine_handle<> handle) {
      signal_.waiting_.PushBack(*this);
      waiter_.Suspend(handle, what_);
    }
    void await_resume() const {}

   private:
    friend class ChangeSignal;

    ChangeSignal& signal_;
    const char* what_;
    Waiter waiter_;
  };

  // `what` is as for Waiter::Suspend.
  Awaiter Wait(const char* what) { return {*this, what}; }
  bool awaited() const { return !waiting_.empty(); }

  // All who wait resume from the back of the loop's queue.
  void Notify() {
    while (Awaiter* next = waiting_.PopFront()) next->waiter_.ResumeLater();
  }
  // Runs the first, as Waiter::Resume does. That may destroy this signal.
  void ResumeFirst() {
    if (Awaiter* first = waiting_.PopFront()) first->waiter_.Resume();
  }

 private:
  IntrusiveList<Awaiter> waiting_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_CHANGE_SIGNAL_H_
