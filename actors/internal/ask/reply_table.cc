#include "pinwheel/actors/internal/ask/reply_table.h"

namespace pinwheel::internal {

uint32_t PendingReply::InboxOfBareLoop() {
  return LoopInternals(EventLoop::Here()).inbox().index();
}

PendingReply::Table* PendingReply::MakeTable(uint32_t inbox) {
  return tables_[inbox] = new Table;
}

}  // namespace pinwheel::internal
