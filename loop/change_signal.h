// Lets coroutines on one loop wait for something to change. It is the
// single-threaded counterpart of a condition variable.
//
//   while (queue_.empty()) co_await changed_.Wait("an item");
//
//   queue_.push_back(item);  // Elsewhere on the same loop.
//   changed_.Notify();

#ifndef PINWHEEL_LOOP_CHANGE_SIGNAL_H_
#define PINWHEEL_LOOP_CHANGE_SIGNAL_H_

#include <coroutine>

#include "pinwheel/loop/intrusive_list.h"
#include "pinwheel/loop/waiter.h"

namespace pinwheel {

// It has no state but its waiters, so a notification with no waiter is lost:
// check the condition in a loop. Use it on one loop's thread.
//
// The signal must still exist when the result of Wait is awaited. If it is
// destroyed while coroutines wait, they stay suspended until they are
// cancelled.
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

  // `what` is a string literal that diagnostic reports show as the thing
  // awaited.
  Awaiter Wait(const char* what) { return {*this, what}; }
  // Whether any coroutine is waiting and has not been notified yet.
  bool awaited() const { return !waiting_.empty(); }

  // Schedules every waiting coroutine to resume, in the order in which they
  // began to wait, from the back of the loop's local queue.
  void Notify() {
    while (Awaiter* next = waiting_.PopFront()) next->waiter_.ResumeLater();
  }
  // Resumes the coroutine that has waited longest, if there is one, within this
  // call. The restrictions of Waiter::Resume apply, and the coroutine may
  // destroy this signal.
  void ResumeFirst() {
    if (Awaiter* first = waiting_.PopFront()) first->waiter_.Resume();
  }

 private:
  IntrusiveList<Awaiter> waiting_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_CHANGE_SIGNAL_H_
