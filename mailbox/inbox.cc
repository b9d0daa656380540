#include "pinwheel/mailbox/inbox.h"

#include <sched.h>

#include <array>
#include <deque>
#include <mutex>
#include <new>
#include <optional>
#include <stdexcept>

#include "concurrentqueue.h"

// Null unless the program has ThreadSanitizer.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak]] void __tsan_acquire(void* address);
extern "C" [[gnu::weak]] void __tsan_release(void* address);
// NOLINTEND(readability-identifier-naming)

namespace pinwheel::mailbox {
namespace {

#if defined(__SANITIZE_THREAD__)
constexpr bool kInstrumented = true;
#elif defined(__has_feature)
constexpr bool kInstrumented = __has_feature(thread_sanitizer);
#else
constexpr bool kInstrumented = false;
#endif

// A program with ThreadSanitizer may link a build of this file without it. The
// sanitizer then misses the atomics here, and would take each message for a
// race, so these tell it of them. An instrumented build is judged unaided.
void NoteAcquire(void* address) {
  if (!kInstrumented && __tsan_acquire != nullptr) __tsan_acquire(address);
}
void NoteRelease(void* address) {
  if (!kInstrumented && __tsan_release != nullptr) __tsan_release(address);
}

constexpr uint64_t kDepthSampleInterval = 32;
// A backlog of this many parcels is a burst whose memory is worth returning.
constexpr uint64_t kBurst = 4096;

struct Directory {
  std::mutex mutex;
  std::array<bool, Inbox::kMaxInboxes> in_use = {};
  std::array<std::atomic<Inbox*>, Inbox::kMaxInboxes> inboxes = {};
};
constinit Directory directory;

}  // namespace

// The concurrent queue, and the reordering of what comes out of it.
//
// Tickets fix the order, so any sender may use any producer token. Senders
// borrow one of a few, which keeps memory independent of how many threads send
// or have ever sent.
class Inbox::Queue {
 public:
  Queue() { Rebuild(); }

  void Enqueue(const Parcel& parcel) {
    Lane& lane = BorrowLane();
    if (!lane.token) lane.token.emplace(*queue_);
    const bool enqueued = queue_->enqueue(*lane.token, parcel);
    lane.GiveBack();
    // The ticket cannot be given back, so the owner would wait for ever.
    if (!enqueued) std::terminate();
  }

  bool Dequeue(uint32_t number, Parcel& parcel) {
    if (!early_.empty() && early_.front()) {
      parcel = *early_.front();
    } else if (!DequeueUntil(number, parcel)) {
      return false;
    }
    if (!early_.empty()) early_.pop_front();
    return true;
  }

  // The queue never frees a block, so it is replaced while it is unused.
  void Trim() {
    if (!had_burst.load(std::memory_order_relaxed)) return;
    size_t held = 0;
    while (held < kLanes && lanes_[held].TryBorrow()) ++held;
    if (held == kLanes && queue_->size_approx() == 0) Rebuild();
    while (held > 0) lanes_[--held].GiveBack();
  }

  std::atomic<bool> had_burst = false;

 private:
  struct Traits : moodycamel::ConcurrentQueueDefaultTraits {
    // NOLINTNEXTLINE(readability-identifier-naming)
    static constexpr size_t INITIAL_IMPLICIT_PRODUCER_HASH_SIZE = 0;
  };

  struct alignas(64) Lane {
    bool TryBorrow() {
      if (borrowed.exchange(true, std::memory_order_acquire)) return false;
      NoteAcquire(&borrowed);
      return true;
    }
    void GiveBack() {
      NoteRelease(&borrowed);
      borrowed.store(false, std::memory_order_release);
    }
    std::atomic<bool> borrowed = false;
    std::optional<moodycamel::ProducerToken> token;  // The borrower's.
  };

  static constexpr size_t kLanes = 8;

  // A thread keeps to the lane that last worked for it.
  Lane& BorrowLane() {
    static constinit thread_local size_t preferred = 0;
    for (size_t tries = 1; !lanes_[preferred].TryBorrow(); ++tries) {
      preferred = (preferred + 1) % kLanes;
      if (tries % kLanes == 0) sched_yield();
    }
    return lanes_[preferred];
  }

  bool DequeueUntil(uint32_t number, Parcel& parcel) {
    while (queue_->try_dequeue(*consumer_, parcel)) {
      const uint32_t ahead = parcel.number_ - number;
      if (ahead == 0) return true;
      if (early_.size() <= ahead) early_.resize(size_t{ahead} + 1);
      early_[ahead] = parcel;
    }
    return false;
  }

  void Rebuild() {
    for (Lane& lane : lanes_) lane.token.reset();
    consumer_.emplace(queue_.emplace(0));
    early_.shrink_to_fit();
    had_burst.store(false, std::memory_order_relaxed);
  }

  std::optional<moodycamel::ConcurrentQueue<Parcel, Traits>> queue_;
  std::array<Lane, kLanes> lanes_;
  std::optional<moodycamel::ConsumerToken> consumer_;
  // Parcels that overtook the next one due, by their distance from it.
  std::deque<std::optional<Parcel>> early_;
};

Inbox::Inbox(uint32_t index)
    : index_(index), queue_(std::make_unique<Queue>()) {}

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
  ++inbox.tenancy_;
  // Which tickets sample the depth must not depend on earlier tenants.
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

void Inbox::Fill(Ticket ticket, Parcel parcel) {
  parcel.number_ = static_cast<uint32_t>(ticket.number());
  NoteRelease(queue_.get());
  queue_->Enqueue(parcel);
}

uint64_t Inbox::SampleDepth(Ticket ticket) const {
  if (ticket.number() % kDepthSampleInterval != 0) return 0;
  const uint64_t done = received();
  const uint64_t depth = ticket.number() > done ? ticket.number() - done : 0;
  if (depth >= kBurst) queue_->had_burst.store(true, std::memory_order_relaxed);
  return depth;
}

void Inbox::Wake() {
  if ((state_.fetch_and(~kAsleep) & kAsleep) == 0) return;
  waker_->Wake();
  NoteRelease(&wakes_done_);
  ++wakes_done_;
}

bool Inbox::Receive(Parcel& parcel) {
  const uint64_t number = received();
  if (!queue_->Dequeue(static_cast<uint32_t>(number), parcel)) return false;
  NoteAcquire(queue_.get());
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
  if ((state_.fetch_and(~kAsleep) & kAsleep) == 0) ++wakes_owed_;
}

void Inbox::Close() {
  const uint64_t state = state_.fetch_or(kClosed);
  if ((state & kClosed) == 0) end_ = state / kTicket;
  while (received() != end_) {
    if (Parcel parcel; Receive(parcel)) {
      parcel.Drop();
    } else {
      sched_yield();
    }
  }
}

void Inbox::Release() {
  Close();
  while (wakes_done_ != wakes_owed_) sched_yield();
  NoteAcquire(&wakes_done_);
  Trim();
  const std::lock_guard lock(directory.mutex);
  directory.in_use[index_] = false;
}

void Inbox::Trim() { queue_->Trim(); }

}  // namespace pinwheel::mailbox
