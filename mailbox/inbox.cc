#include "pinwheel/mailbox/inbox.h"

#include <sched.h>

#include <array>
#include <mutex>
#include <stdexcept>

#include "mailbox/batch_queue.h"
#include "mailbox/thread_sanitizer.h"

namespace pinwheel::mailbox {
namespace {

constexpr uint64_t kDepthSampleInterval = 32;
// A backlog of this many batches is a burst whose memory is worth returning.
constexpr uint64_t kBurstDepth = 4096;

struct Directory {
  std::mutex mutex;
  std::array<bool, Inbox::kMaxInboxes> in_use = {};
  std::array<std::atomic<Inbox*>, Inbox::kMaxInboxes> inboxes = {};
};
constinit Directory directory;

}  // namespace

Inbox::Inbox(uint32_t index)
    : index_(index), queue_(std::make_unique<BatchQueue>()) {}

Inbox::~Inbox() = default;

Inbox& Inbox::Open(Waker& waker) {
  const std::lock_guard lock(directory.mutex);
  uint32_t index = 0;
  while (index < kMaxInboxes && directory.in_use[index]) ++index;
  if (index == kMaxInboxes) {
    throw std::length_error("a process can have at most 1024 event loops");
  }
  if (directory.inboxes[index] == nullptr) {
    directory.inboxes[index] = new Inbox(index);
  }
  directory.in_use[index] = true;

  Inbox& inbox = At(index);
  inbox.waker_ = &waker;
  ++inbox.generation_;
  // Numbering restarts at a multiple of the sampling interval, so that which
  // tickets sample the depth does not depend on the inbox's earlier owners.
  uint64_t state = inbox.state_;
  do {
    inbox.received_ =
        (state / kTicket / kDepthSampleInterval + 1) * kDepthSampleInterval;
  } while (
      !inbox.state_.compare_exchange_weak(state, inbox.received() * kTicket));
  inbox.end_ = UINT64_MAX;
  return inbox;
}

Inbox& Inbox::At(uint32_t index) {
  return *directory.inboxes[index].load(std::memory_order_acquire);
}

Inbox::Ticket Inbox::Reserve() {
  queue_->PrefetchForEnqueue();
  Ticket ticket;
  ticket.state_ = state_.fetch_add(kTicket, std::memory_order_acq_rel);
  return ticket;
}

void Inbox::Fill(Ticket ticket, const Batch& batch) {
  queue_->Enqueue(static_cast<uint32_t>(ticket.number()), batch);
}

uint64_t Inbox::SampleDepth(Ticket ticket) const {
  if (ticket.number() % kDepthSampleInterval != 0) return 0;
  const uint64_t done = received();
  const uint64_t depth = ticket.number() > done ? ticket.number() - done : 0;
  if (depth >= kBurstDepth) queue_->NoteBurst();
  return depth;
}

void Inbox::Wake() {
  if ((state_.fetch_and(~kAsleep) & kAsleep) == 0) return;
  waker_->Wake();
  NoteRelease(&wakes_done_);
  ++wakes_done_;
}

void Inbox::Prefetch() const { queue_->PrefetchForDequeue(); }

bool Inbox::Receive(Batch& batch) {
  const uint64_t number = received();
  if (!queue_->Dequeue(static_cast<uint32_t>(number), batch)) return false;
  received_.store(number + 1, std::memory_order_relaxed);
  return true;
}

bool Inbox::SetFlagUnlessPending(uint64_t flag) {
  uint64_t idle = received() * kTicket;
  if (!state_.compare_exchange_strong(idle, idle | flag)) return false;
  if (flag == kClosed) end_ = received();
  return true;
}

void Inbox::EndSleep() {
  if ((state_.fetch_and(~kAsleep) & kAsleep) == 0) ++wakes_expected_;
}

void Inbox::Close() {
  const uint64_t state = state_.fetch_or(kClosed);
  if ((state & kClosed) == 0) end_ = state / kTicket;
  while (received() != end_) {
    if (Batch batch; Receive(batch)) {
      batch.Drop();
    } else {
      sched_yield();
    }
  }
}

void Inbox::Release() {
  Close();
  while (wakes_done_ != wakes_expected_) sched_yield();
  NoteAcquire(&wakes_done_);
  Trim();
  const std::lock_guard lock(directory.mutex);
  directory.in_use[index_] = false;
}

void Inbox::Trim() { queue_->Trim(); }

}  // namespace pinwheel::mailbox
