// A first-in, first-out queue of envelopes for one thread: a chain of pages.

#ifndef PINWHEEL_MAILBOX_LOCAL_QUEUE_H_
#define PINWHEEL_MAILBOX_LOCAL_QUEUE_H_

#include <cstddef>

#include "pinwheel/mailbox/envelope.h"
#include "pinwheel/mailbox/page.h"

namespace pinwheel::mailbox {

class LocalQueue {
 public:
  LocalQueue();
  LocalQueue(const LocalQueue&) = delete;
  LocalQueue& operator=(const LocalQueue&) = delete;
  ~LocalQueue();

  bool empty() const { return read_ == write_.next; }

  // Reserves `bytes` at the back. The caller must build an envelope there
  // before the queue is used again.
  void* Allocate(size_t bytes) {
    if (!write_.Fits(bytes)) [[unlikely]] {
      Grow();
    }
    return write_.Take(bytes);
  }

  // Removes an envelope whose payload has already been moved or destroyed, so
  // that its space is reused. It does nothing and returns false unless the
  // envelope is the last in the queue and is not the first in its page.
  bool Retract(Envelope& envelope) {
    auto* begin = reinterpret_cast<std::byte*>(&envelope);
    if (begin + envelope.type->bytes != write_.next) return false;
    if (begin == tail_->begin()) return false;
    write_.next = begin;
    return true;
  }

  // Takes ownership of a page, which must hold at least one envelope, and links
  // it to the back without copying.
  void Append(Page* page);

  // The envelope that Pop will take.
  const Envelope& front() const {
    return *reinterpret_cast<const Envelope*>(
        read_ == read_end_ ? head_->next->begin() : read_);
  }

  // Takes the front envelope, which stays valid until the next Pop.
  Envelope& Pop() {
    if (read_ == read_end_) [[unlikely]] {
      AdvanceToNextPage();
    }
    auto* envelope = reinterpret_cast<Envelope*>(read_);
    read_ += envelope->type->bytes;
    return *envelope;
  }

  // Drops every envelope, and any that their destructors add.
  void Clear();

 private:
  void Grow();
  void Link(Page* page, std::byte* next);
  void AdvanceToNextPage();

  std::byte* read_;
  std::byte* read_end_ = nullptr;  // A copy of head_->end.
  Cursor write_;
  Page* head_;
  Page* tail_;
};

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_LOCAL_QUEUE_H_
