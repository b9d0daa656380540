// Lets one coroutine wait until it is told to look again.

#ifndef PINWHEEL_NET_HTTP_INTERNAL_SIGNAL_H_
#define PINWHEEL_NET_HTTP_INTERNAL_SIGNAL_H_

#include <coroutine>

#include "pinwheel/loop/waiter.h"

namespace pinwheel::internal::http {

// It must outlive the wait.
class Signal {
 public:
  class [[nodiscard]] Awaiter : public std::suspend_always {
   public:
    Awaiter(Signal& signal, const char* what) : signal_(signal), what_(what) {}
    ~Awaiter() {
      if (signal_.waiter_ == &waiter_) signal_.waiter_ = nullptr;
    }

    void await_suspend(std::coroutine_handle<> handle) {
      waiter_.Suspend(handle, what_);
      signal_.waiter_ = &waiter_;
    }

   private:
    Signal& signal_;
    const char* what_;
    Waiter waiter_;
  };

  // `what` is as for Waiter::Suspend.
  Awaiter Wait(const char* what) { return {*this, what}; }
  bool awaited() const { return waiter_ != nullptr; }

  // As Waiter::Resume and ResumeLater. They do nothing if none is waiting.
  void Notify() {
    if (awaited()) waiter_->Resume();
  }
  void NotifyLater() {
    if (awaited()) waiter_->ResumeLater();
  }

 private:
  Waiter* waiter_ = nullptr;
};

}  // namespace pinwheel::internal::http

#endif  // PINWHEEL_NET_HTTP_INTERNAL_SIGNAL_H_
