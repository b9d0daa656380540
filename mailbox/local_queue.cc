#include "pinwheel/mailbox/local_queue.h"

#include <utility>

namespace pinwheel::mailbox {

LocalQueue::LocalQueue() : head_(new Page), tail_(head_) {
  read_ = head_->begin();
  write_ = {.next = read_, .limit = head_->limit()};
}

LocalQueue::~LocalQueue() {
  Clear();
  delete head_;
}

void LocalQueue::Append(Page* page) {
  Link(page, std::exchange(page->end, nullptr));
}

void LocalQueue::Clear() {
  while (!empty()) Pop().Drop();
}

void LocalQueue::Grow() {
  auto* page = new Page;
  Link(page, page->begin());
}

void LocalQueue::Link(Page* page, std::byte* next) {
  tail_->end = write_.next;
  tail_->next = page;
  tail_ = page;
  read_end_ = head_->end;
  write_ = {.next = next, .limit = page->limit()};
}

void LocalQueue::AdvanceToNextPage() {
  delete std::exchange(head_, head_->next);
  read_ = head_->begin();
  read_end_ = head_->end;
}

}  // namespace pinwheel::mailbox
