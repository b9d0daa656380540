// One job of a BlockingPool, and the awaiter that waits for it.

#ifndef PINWHEEL_LOOP_INTERNAL_BLOCKING_JOB_H_
#define PINWHEEL_LOOP_INTERNAL_BLOCKING_JOB_H_

#include <atomic>
#include <coroutine>
#include <list>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "pinwheel/loop/loop_handle.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/loop/waiter.h"

namespace pinwheel::internal {

class BlockingQueue;

// Shared between the awaiter and whichever thread runs it.
class BlockingJob {
 public:
  virtual ~BlockingJob() = default;

  // Runs the work, unless the awaiting coroutine has been cancelled.
  void RunUnlessCancelled();
  // Resumes the awaiting coroutine on its loop, unless the loop has closed or
  // the coroutine has been cancelled.
  static void ResumeAwaiter(std::shared_ptr<BlockingJob> job);

  // Each of these destroys the work and sets the result.
  virtual void Run() = 0;
  virtual void Fail(absl::Status error) = 0;

 private:
  friend class BlockingQueue;
  friend class BlockingWait;

  LoopHandle loop_;
  // Null once the awaiting coroutine has been cancelled. Only the loop's thread
  // writes or dereferences it; a pool thread only compares it with null.
  std::atomic<Waiter*> waiter_ = nullptr;
  // Set while the job is queued. The queue's mutex guards it.
  std::optional<std::list<std::shared_ptr<BlockingJob>>::iterator>
      queue_position_;
};

// The part of the awaiter that does not depend on the work's type.
class BlockingWait {
 public:
  BlockingWait(std::shared_ptr<BlockingQueue> queue,
               std::shared_ptr<BlockingJob> job)
      : queue_(std::move(queue)), job_(std::move(job)) {}
  BlockingWait(BlockingWait&& other) noexcept
      : BlockingWait(std::move(other.queue_), std::move(other.job_)) {}
  ~BlockingWait();

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> handle);

 protected:
  BlockingJob& job() const { return *job_; }

 private:
  std::shared_ptr<BlockingQueue> queue_;
  std::shared_ptr<BlockingJob> job_;
  // The awaiter holds this, not the job, so that a job whose awaiter has been
  // cancelled does not keep the loop alive.
  std::optional<ExternalTask> keep_alive_;
  Waiter waiter_;
};

template <typename F>
class [[nodiscard]] BlockingAwaiter : public BlockingWait {
  using Result = std::remove_cvref_t<std::invoke_result_t<F&>>;

 public:
  BlockingAwaiter(std::shared_ptr<BlockingQueue> queue, F work)
      : BlockingWait(std::move(queue),
                     std::make_shared<TypedJob>(std::move(work))) {}

  Outcome<Result> await_resume() {
    return *std::move(static_cast<TypedJob&>(job()).outcome);
  }

 private:
  struct TypedJob final : BlockingJob {
    explicit TypedJob(F moved) : work(std::move(moved)) {}

    void Run() override {
      if constexpr (std::is_void_v<Result>) {
        (*work)();
        outcome.emplace();
      } else {
        outcome.emplace((*work)());
      }
      work.reset();
    }
    void Fail(absl::Status error) override {
      outcome.emplace(std::move(error));
      work.reset();
    }

    std::optional<F> work;
    std::optional<Outcome<Result>> outcome;
  };
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_LOOP_INTERNAL_BLOCKING_JOB_H_
