#include "pinwheel/actors/internal/ask/reply_table.h"

#include <array>

#include "pinwheel/mailbox/inbox.h"

namespace pinwheel::internal {

uint32_t PendingReply::InboxOfBareLoop() {
  return LoopInternals(EventLoop::Here()).inbox().index();
}

// Only the loop that has an inbox uses its entry. A table is never freed, so a
// late reply cannot match a handle of the next loop that has the same inbox.
PendingReply::Table* PendingReply::FindOrMakeTable(uint32_t inbox) {
  static constinit std::array<Table*, mailbox::Inbox::kMaxInboxes> tables = {};
  if (tables[inbox] == nullptr) tables[inbox] = new Table{.inbox = inbox};
  return tables[inbox];
}

}  // namespace pinwheel::internal
