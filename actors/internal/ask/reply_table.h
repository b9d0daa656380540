// Finds what is waiting for a reply on a loop. Any loop can wait for replies,
// whether or not it belongs to a runtime.

#ifndef PINWHEEL_ACTORS_INTERNAL_ASK_REPLY_TABLE_H_
#define PINWHEEL_ACTORS_INTERNAL_ASK_REPLY_TABLE_H_

#include <array>
#include <cstdint>
#include <utility>

#include "pinwheel/actors/internal/ask/reply_address.h"
#include "pinwheel/actors/internal/core/loop_context.h"
#include "pinwheel/actors/internal/core/mail.h"
#include "pinwheel/loop/handle_table.h"
#include "pinwheel/mailbox/inbox.h"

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
    const Table* table = tables_[ReplyAddress::FromBits(reply.target).inbox()];
    PendingReply* pending = table->Find(reply.target);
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
    table_ = tables_[inbox] != nullptr ? tables_[inbox] : MakeTable(inbox);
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
  struct alignas(64) Table : HandleTable<PendingReply> {};

  static uint32_t InboxOfBareLoop();
  static Table* MakeTable(uint32_t inbox);

  // By inbox index. Only the loop that has an inbox uses its entry. A table is
  // never freed, so a late reply cannot match a handle of the next such loop.
  static inline constinit std::array<Table*, mailbox::Inbox::kMaxInboxes>
      tables_ = {};

  Table* table_ = nullptr;
  ReplyAddress address_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_ASK_REPLY_TABLE_H_
