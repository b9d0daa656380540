// Replies to threads that run no loop.

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <unordered_map>

#include "absl/cleanup/cleanup.h"
#include "pinwheel/actors/internal/reply.h"
#include "pinwheel/actors/loop_driver.h"

namespace pinwheel::internal {
namespace {

struct BlockedThread {
  std::condition_variable answered;
  OwnedEnvelope reply;
};

struct BlockedThreads {
  static BlockedThreads& All() {
    static auto* const all = new BlockedThreads;
    return *all;
  }

  // Spreads a serial number over the bits that IsBlockedThread leaves free.
  ReplyTo Add(BlockedThread& thread) {
    const std::lock_guard lock(mutex);
    ++serial;
    const ReplyTo address =
        MakeId(serial >> kSlotShift, kMaxSlots - 1, serial & kGenerationMask);
    by_address[address] = &thread;
    return address;
  }

  std::mutex mutex;  // Guards each BlockedThread too.
  uint64_t serial = 0;
  std::unordered_map<ReplyTo, BlockedThread*> by_address;
};

OwnedEnvelope ErrorReply(absl::Status error) {
  return OwnedEnvelope::Of(kReplyType<absl::Status>, 0, std::move(error));
}

void Await(BlockedThread& thread, LoopDriver* driver, Duration timeout) {
  std::mutex& mutex = BlockedThreads::All().mutex;
  const auto answered = [&] { return static_cast<bool>(thread.reply); };
  if (driver != nullptr) {
    driver->RunUntil(
        [&] {
          const std::lock_guard lock(mutex);
          return answered();
        },
        timeout);
  } else {
    std::unique_lock lock(mutex);
    thread.answered.wait_until(
        lock, Later(std::chrono::steady_clock::now(), timeout), answered);
  }
}

}  // namespace

void WakeBlockedThread(OwnedEnvelope reply) {
  EventLoop::PublishMail();
  BlockedThreads& all = BlockedThreads::All();
  const std::lock_guard lock(all.mutex);
  if (const auto entry = all.by_address.extract(reply->target)) {
    std::swap(entry.mapped()->reply, reply);
    entry.mapped()->answered.notify_one();
  }
}

OwnedEnvelope BlockForReply(ActorId whom, std::string_view what,
                            Duration timeout,
                            absl::FunctionRef<void(ReplyTo)> send) {
  if (EventLoop::Current() != nullptr) {
    return ErrorReply(absl::FailedPreconditionError(
        "a blocking call on a loop's thread would stall it; use co_await"));
  }
  BlockedThread thread;
  {
    BlockedThreads& all = BlockedThreads::All();
    const ReplyTo address = all.Add(thread);
    const absl::Cleanup withdraw = [&] {
      const std::lock_guard lock(all.mutex);
      all.by_address.erase(address);
    };
    send(address);
    Await(thread, Station::Of(whom).settings.driver.get(), timeout);
  }
  if (thread.reply) return std::move(thread.reply);
  return ErrorReply(TimedOut(what, whom, timeout));
}

}  // namespace pinwheel::internal
