// What crosses between threads: one element of an inbox's concurrent queue.
//
// A batch is one cache line. It holds a few small envelopes, or points to a
// owned or to a page. It is trivially copyable, so it owns its contents by
// convention: whoever ends up with it unpacks or drops it once.

#ifndef PINWHEEL_MAILBOX_BATCH_H_
#define PINWHEEL_MAILBOX_BATCH_H_

#include <cstddef>
#include <cstdint>

#include "pinwheel/mailbox/local_queue.h"
#include "pinwheel/mailbox/owned_envelope.h"
#include "pinwheel/mailbox/page.h"

namespace pinwheel::mailbox {

class alignas(64) Batch {
 public:
  // A batch with nothing in it, which only wakes its receiver.
  Batch() = default;

  // Mail joins the back of the receiver's local queue.
  static Batch OfMail(OwnedEnvelope envelope);
  static Batch OfMail(Page* page);
  // A task runs as soon as it is received.
  static Batch OfTask(OwnedEnvelope envelope);

  bool is_task() const { return is_task_; }

  void RunTask();
  // Moves the mail to the back of `queue`, and returns where it now lies.
  Cursor MoveMailTo(LocalQueue& queue);
  void Drop();

 private:
  friend class BatchQueue;

  enum class Form : uint8_t { kInline, kOwnedEnvelope, kPage };
  static constexpr size_t kInlineBytes = 56;

  uint32_t number_ = 0;  // The low half of its ticket.
  Form form_ = Form::kInline;
  bool is_task_ = false;
  uint16_t bytes_ = 0;  // Of its envelopes, unless it points to a owned.
  union {
    OwnedEnvelope::Node* node_;
    Page* page_;
    std::byte inline_[kInlineBytes];
  };
};

static_assert(sizeof(Batch) == 64);

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_BATCH_H_
