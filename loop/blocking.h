// Runs code that blocks on a bounded pool of threads, and resumes the awaiting
// coroutine on its own loop.
//
//   absl::StatusOr<std::string> text =
//       co_await RunBlocking([path] { return ReadFile(path); });
//
// If the coroutine is cancelled, a job that has not begun never does. One that
// has begun runs to its end, and its result is discarded. So a job must own
// what it uses: capture by value, and never `this`.

#ifndef PINWHEEL_LOOP_BLOCKING_H_
#define PINWHEEL_LOOP_BLOCKING_H_

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include "pinwheel/loop/internal/blocking_job.h"
#include "pinwheel/loop/task.h"

namespace pinwheel {

struct BlockingPoolOptions {
  // Threads start as they are needed, up to this many.
  size_t max_threads = 16;
  // Jobs that may wait for a thread. Further ones fail with kResourceExhausted.
  size_t max_queued = 65536;
};

// Any number of loops may share a pool. Jobs begin in the order of their
// awaits.
class BlockingPool {
 public:
  // Throws std::invalid_argument if `max_threads` is zero.
  explicit BlockingPool(BlockingPoolOptions options = {});
  BlockingPool(const BlockingPool&) = delete;
  BlockingPool& operator=(const BlockingPool&) = delete;
  // Fails the queued jobs with kCancelled, and waits for the running ones.
  ~BlockingPool();

  // The pool of RunBlocking. It is never destroyed, so a job that is stuck does
  // not hold up the end of the process.
  static BlockingPool& Default();

  // `work` returns nothing, a value, a Status or a StatusOr. Awaiting the
  // result queues it, and gives a Status or StatusOr: kInternal if it threw.
  template <typename F>
  auto Run(F work) {
    static_assert(!kIsTask<std::invoke_result_t<F&>>,
                  "a blocking job is a plain function, not a coroutine");
    return internal::BlockingAwaiter<F>(queue_, std::move(work));
  }

 private:
  std::shared_ptr<internal::BlockingQueue> queue_;
};

template <typename F>
auto RunBlocking(F work) {
  return BlockingPool::Default().Run(std::move(work));
}

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_BLOCKING_H_
