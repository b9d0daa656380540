#include "actors/internal/ask/blocked_thread.h"

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

#include "pinwheel/loop/event_loop.h"

namespace pinwheel::internal {
namespace {

struct BlockedThreads {
  std::mutex mutex;  // It also guards the reply of each thread.
  uint64_t serial = 0;
  std::map<ReplyAddress, BlockedThread*> by_address;
};

BlockedThreads& All() {
  static auto* const all = new BlockedThreads;
  return *all;
}

}  // namespace

void BlockedThread::Wake(OwnedEnvelope reply) {
  // Nothing that the woken thread sends may overtake this loop's earlier mail.
  EventLoop::PublishMail();
  const std::lock_guard lock(All().mutex);
  if (const auto entry =
          All().by_address.extract(ReplyAddress::FromBits(reply->target))) {
    std::swap(entry.mapped()->reply_, reply);
    entry.mapped()->answered_.notify_one();
  }
}

BlockedThread::BlockedThread() {
  const std::lock_guard lock(All().mutex);
  address_ = ReplyAddress::OfBlockedThread(++All().serial);
  All().by_address[address_] = this;
}

BlockedThread::~BlockedThread() {
  const std::lock_guard lock(All().mutex);
  All().by_address.erase(address_);
}

OwnedEnvelope BlockedThread::Await(LoopDriver* driver, Duration timeout) {
  const auto answered = [this] { return static_cast<bool>(reply_); };
  if (driver != nullptr) {
    driver->RunUntil(
        [&] {
          const std::lock_guard lock(All().mutex);
          return answered();
        },
        timeout);
  }
  std::unique_lock lock(All().mutex);
  if (driver == nullptr) {
    answered_.wait_until(lock, Later(std::chrono::steady_clock::now(), timeout),
                         answered);
  }
  return std::move(reply_);
}

}  // namespace pinwheel::internal
