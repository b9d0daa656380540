// Ways to reach a loop from any thread that stay safe after the loop is gone.

#ifndef PINWHEEL_LOOP_LOOP_HANDLE_H_
#define PINWHEEL_LOOP_LOOP_HANDLE_H_

#include <cstdint>
#include <utility>

#include "pinwheel/mailbox/inbox.h"
#include "pinwheel/mailbox/owned_envelope.h"

namespace pinwheel {

class EventLoop;

// A trivially copyable reference to a loop, which does not keep it alive.
class LoopHandle {
 public:
  LoopHandle() = default;

  // As EventLoop::Execute.
  template <typename F>
  bool Execute(F task) const {
    return Send(mailbox::Batch::OfTask(
        mailbox::OwnedEnvelope::OfTask(std::move(task))));
  }

 private:
  friend class EventLoop;

  explicit LoopHandle(mailbox::Inbox& inbox)
      : inbox_(&inbox), generation_(inbox.generation()) {}
  bool Send(const mailbox::Batch& batch) const;

  mailbox::Inbox* inbox_ = nullptr;
  uint64_t generation_ = 0;
};

// Keeps a loop alive while another thread works for it. Any thread may create
// or destroy one, and it may outlive a loop that was stopped.
//
//   std::thread([task = ExternalTask(loop)] {
//     task.loop().Execute([result = Compute()] { Use(result); });
//   }).detach();
class ExternalTask {
 public:
  explicit ExternalTask(EventLoop& loop);
  ExternalTask(ExternalTask&& other) noexcept
      : loop_(std::exchange(other.loop_, {})) {}
  ExternalTask& operator=(ExternalTask other) noexcept {
    std::swap(loop_, other.loop_);
    return *this;
  }
  ~ExternalTask();

  const LoopHandle& loop() const { return loop_; }

 private:
  LoopHandle loop_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_LOOP_HANDLE_H_
