// Finds what is waiting for a reply on a loop. Any loop can wait for replies,
// whether or not it belongs to a runtime.

#ifndef PINWHEEL_ACTORS_INTERNAL_ASK_REPLY_TABLE_H_
#define PINWHEEL_ACTORS_INTERNAL_ASK_REPLY_TABLE_H_

#include <cstdint>
#include <utility>

#include "pinwheel/actors/internal/ask/reply_address.h"
#include "pinwheel/actors/internal/core/loop_context.h"
#include "pinwheel/actors/internal/core/mail.h"
#include "pinwheel/loop/handle_table.h"

namespace pinwheel::internal {

// Something on a loop that waits for one reply. Once it has had that, or has
// been closed or destroyed, its address leads nowhere.
class PendingReply {
 public:
  PendingReply(const PendingReply&) = delete;
  PendingReply& operator=(const PendingReply&) = delete;

  // On the reply's loop. Passes it to whatever waits at its address, and
  // returns false if nothing does. The caller still has to destroy the reply.
  static bool Complete(Envelope& reply) {
    PendingReply* pending =
        TableOf(ReplyAddress::FromBits(reply.target).inbox())
            .Find(reply.target);
    if (pending == nullptr) return false;
    pending->Close();
    pending->OnReplyEnvelope(reply);
    return true;
  }

 protected:
  PendingReply() = default;
  ~PendingReply() { Close(); }

  // Enters this loop's table. It must not be open already.
  ReplyAddress Open() {
    const LoopContext* context = LoopContext::Current();
    const uint32_t inbox =
        context != nullptr ? context->inbox() : InboxOfBareLoop();
    table_ = &TableOf(inbox);
    return address_ = {inbox, table_->Add(this)};
  }
  void Close() {
    if (address_) table_->Remove(std::exchange(address_, {}).bits());
  }
  // None unless it is open.
  ReplyAddress address() const { return address_; }

  // Called straight from the loop. It may destroy this object.
  virtual void OnReplyEnvelope(Envelope& reply) = 0;

 private:
  // Aligned, so that no two loops write to one cache line.
  struct alignas(64) Table : HandleTable<PendingReply> {
    uint32_t inbox = 0;
  };

  static uint32_t InboxOfBareLoop();

  // Call it on the loop that has the inbox. The thread caches the table that it
  // used last, so that the CPU can load from it while it checks the inbox.
  static Table& TableOf(uint32_t inbox) {
    if (last_used_ == nullptr || last_used_->inbox != inbox) [[unlikely]] {
      last_used_ = FindOrMakeTable(inbox);
    }
    return *last_used_;
  }
  static Table* FindOrMakeTable(uint32_t inbox);

  static inline constinit thread_local Table* last_used_ = nullptr;

  Table* table_ = nullptr;
  ReplyAddress address_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_ASK_REPLY_TABLE_H_
