// A thread that runs no loop, and sleeps until its reply comes.

#ifndef PINWHEEL_ACTORS_INTERNAL_ASK_BLOCKED_THREAD_H_
#define PINWHEEL_ACTORS_INTERNAL_ASK_BLOCKED_THREAD_H_

#include <condition_variable>

#include "pinwheel/actors/internal/ask/reply_address.h"
#include "pinwheel/actors/internal/core/mail.h"
#include "pinwheel/actors/loop_driver.h"
#include "pinwheel/loop/clock.h"

namespace pinwheel::internal {

class BlockedThread {
 public:
  // Any thread. Hands a reply to the thread at its address, if that still
  // waits.
  static void Wake(OwnedEnvelope reply);

  BlockedThread();
  BlockedThread(const BlockedThread&) = delete;
  BlockedThread& operator=(const BlockedThread&) = delete;
  ~BlockedThread();

  ReplyAddress address() const { return address_; }

  // Gives the reply, or nothing if the time runs out. With a driver, it runs
  // that instead of sleeping. Call it once.
  OwnedEnvelope Await(LoopDriver* driver, Duration timeout);

 private:
  ReplyAddress address_;
  std::condition_variable answered_;
  OwnedEnvelope reply_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_ASK_BLOCKED_THREAD_H_
