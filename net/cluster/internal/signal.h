// Lets coroutines on one loop wait for something to change.
//
//   while (!done) co_await changed.Wait();

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_SIGNAL_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_SIGNAL_H_

#include <coroutine>

#include "pinwheel/loop/internal/list.h"
#include "pinwheel/loop/waiter.h"

namespace pinwheel::internal::inline cluster {

// Destroying it wakes whatever waits.
class Signal {
 public:
  class [[nodiscard]] Awaiter : public ListNode {
   public:
    Awaiter(Signal& signal, const char* what) : signal_(signal), what_(what) {}
    Awaiter(Awaiter&& other) noexcept : Awaiter(other.signal_, other.what_) {}

    bool await_ready() const { return false; }
    void await_suspend(std::coroutine_handle<> handle) {
      signal_.waiting_.PushBack(*this);
      waiter_.Suspend(handle, what_);
    }
    void await_resume() const {}

   private:
    friend class Signal;

    Signal& signal_;
    const char* what_;
    Waiter waiter_;
  };

  ~Signal() { Notify(); }

  // `what` is a string literal that reports show.
  Awaiter Wait(const char* what) { return {*this, what}; }

  void Notify() {
    while (Awaiter* next = waiting_.PopFront()) next->waiter_.ResumeLater();
  }

 private:
  List<Awaiter> waiting_;
};

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_SIGNAL_H_
