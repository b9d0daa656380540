// A way to reach a loop from any thread that stays safe after the loop is gone.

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

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_LOOP_HANDLE_H_
