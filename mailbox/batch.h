// The unit in which messages and tasks pass between threads: one element of an
// inbox's concurrent queue.
//
// A batch is one cache line. It either holds a few small envelopes itself, or
// points to one OwnedEnvelope's block or to a page of envelopes. It is
// trivially copyable and has no destructor, so exactly one of RunTask,
// MoveMailTo and Drop must be called, on exactly one of its copies.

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

  // A batch of mail, which the receiver appends to its local queue. The batch
  // takes ownership of the envelope or page.
  static Batch OfMail(OwnedEnvelope envelope);
  static Batch OfMail(Page* page);
  // A batch of one task, which the receiver runs as soon as it takes the batch,
  // without putting it in the local queue.
  static Batch OfTask(OwnedEnvelope envelope);

  bool is_task() const { return is_task_; }

  void RunTask();
  // Moves the envelopes to the back of `queue`, and returns the range of bytes
  // that they occupy there.
  Cursor MoveMailTo(LocalQueue& queue);
  void Drop();

 private:
  friend class BatchQueue;

  enum class Form : uint8_t { kInline, kOwnedEnvelope, kPage };
  static constexpr size_t kInlineBytes = 56;

  // The low 32 bits of the number of the ticket that it was sent with.
  uint32_t number_ = 0;
  Form form_ = Form::kInline;
  bool is_task_ = false;
  // The total size of its envelopes. Unused in the form kOwnedEnvelope.
  uint16_t bytes_ = 0;
  union {
    OwnedEnvelope::Node* node_;
    Page* page_;
    std::byte inline_[kInlineBytes];
  };
};

static_assert(sizeof(Batch) == 64);

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_BATCH_H_
