#include "pinwheel/loop/blocking.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <condition_variable>
#include <list>
#include <mutex>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "pinwheel/loop/log.h"

namespace pinwheel {
namespace internal {
namespace {

// A new thread inherits the name and the CPU affinity of the loop's thread that
// started it. A pool thread should have neither.
void ResetThreadNameAndAffinity() {
  pthread_setname_np(pthread_self(), "pw-blocking");
  cpu_set_t cpus;
  if (sched_getaffinity(getpid(), sizeof(cpus), &cpus) == 0) {
    sched_setaffinity(0, sizeof(cpus), &cpus);
  }
}

absl::Status PoolDestroyedError() {
  return absl::CancelledError("the blocking pool was destroyed");
}

}  // namespace

// A pool's state. Awaiters share it, so they may outlive the pool.
class BlockingQueue {
 public:
  explicit BlockingQueue(BlockingPoolOptions options) : options_(options) {
    if (options.max_threads == 0) {
      throw std::invalid_argument("BlockingPoolOptions::max_threads is zero");
    }
  }

  bool has_one_thread() const { return options_.max_threads == 1; }

  absl::Status Add(const std::shared_ptr<BlockingJob>& job) {
    std::unique_lock lock(mutex_);
    if (closed_) return PoolDestroyedError();
    if (const size_t ahead = running_ + jobs_.size();
        ahead >= threads_.size()) {
      if (absl::Status status = EnsureCapacity(ahead); !status.ok()) {
        return status;
      }
    }
    job->queue_position_ = jobs_.insert(jobs_.end(), job);
    WakeOne(lock);
    return absl::OkStatus();
  }

  // Removes the job if it is still queued. The caller also holds a reference to
  // it, so its captures are not destroyed while the lock is held.
  void Withdraw(BlockingJob& job) {
    const std::lock_guard lock(mutex_);
    if (job.queue_position_) {
      jobs_.erase(*std::exchange(job.queue_position_, std::nullopt));
    }
  }

  void Close() {
    std::unique_lock lock(mutex_);
    closed_ = true;
    while (!jobs_.empty()) {
      std::shared_ptr<BlockingJob> job = TakeFirst();
      lock.unlock();
      job->Fail(PoolDestroyedError());
      BlockingJob::ResumeAwaiter(std::move(job));
      lock.lock();
    }
    lock.unlock();
    changed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

 private:
  // Called when the `ahead` jobs that are running or queued will occupy every
  // thread. Starts another thread if it can, and otherwise checks that one more
  // job may wait.
  absl::Status EnsureCapacity(size_t ahead) {
    if (threads_.size() < options_.max_threads) {
      try {
        threads_.emplace_back([this] { Work(); });
        return absl::OkStatus();
      } catch (const std::system_error& error) {
        if (threads_.empty()) {
          return absl::ResourceExhaustedError(absl::StrCat(
              "the blocking pool cannot start a thread: ", error.what()));
        }
      }
    }
    if (ahead - threads_.size() < options_.max_queued) return absl::OkStatus();
    return absl::ResourceExhaustedError(absl::StrCat(
        "the blocking pool is full: ", options_.max_queued, " jobs wait"));
  }

  std::shared_ptr<BlockingJob> TakeFirst() {
    std::shared_ptr<BlockingJob> job = std::move(jobs_.front());
    jobs_.pop_front();
    job->queue_position_.reset();
    return job;
  }

  void Work() {
    ResetThreadNameAndAffinity();
    while (std::shared_ptr<BlockingJob> job = WaitForJob()) {
      job->RunUnlessCancelled();
      // This is done before the awaiter resumes, so that if it submits another
      // job at once, this thread already counts as free.
      {
        const std::lock_guard lock(mutex_);
        --running_;
      }
      BlockingJob::ResumeAwaiter(std::move(job));
    }
  }

  // Null once the pool has closed.
  std::shared_ptr<BlockingJob> WaitForJob() {
    std::unique_lock lock(mutex_);
    while (!closed_ && jobs_.empty()) {
      ++asleep_;
      changed_.wait(lock);
      --asleep_;
      waking_ = false;
    }
    if (closed_) return nullptr;
    ++running_;
    std::shared_ptr<BlockingJob> job = TakeFirst();
    WakeOne(lock);
    return job;
  }

  // Threads wake one at a time, and each wakes the next if a job is left. So a
  // burst of short jobs does not cost a system call for each. May unlock.
  void WakeOne(std::unique_lock<std::mutex>& lock) {
    if (waking_ || asleep_ == 0 || jobs_.empty()) return;
    waking_ = true;
    lock.unlock();
    changed_.notify_one();
  }

  const BlockingPoolOptions options_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<std::shared_ptr<BlockingJob>> jobs_;
  std::vector<std::thread> threads_;  // Fixed once closed.
  size_t running_ = 0;
  size_t asleep_ = 0;
  bool waking_ = false;
  bool closed_ = false;
};

void BlockingJob::RunUnlessCancelled() {
  if (waiter_ == nullptr) return;
  try {
    Run();
  } catch (...) {
    Fail(absl::InternalError(DescribeCurrentException()));
  }
}

void BlockingJob::ResumeAwaiter(std::shared_ptr<BlockingJob> job) {
  const LoopHandle loop = job->loop_;
  loop.Execute([job = std::move(job)] {
    if (Waiter* waiter = job->waiter_) waiter->Resume();
  });
}

BlockingWait::~BlockingWait() {
  if (!waiter_.waiting()) return;
  job_->waiter_ = nullptr;
  queue_->Withdraw(*job_);
}

void BlockingWait::await_suspend(std::coroutine_handle<> handle) {
  EventLoop& loop = EventLoop::Here();
  waiter_.Suspend(handle, "a blocking job");
  job_->loop_ = loop.handle();
  job_->waiter_ = &waiter_;
  keep_alive_.emplace(loop);
  EventLoop::PublishMail();

  absl::AnyInvocable<void()> run_and_resume = [job = job_] {
    job->RunUnlessCancelled();
    BlockingJob::ResumeAwaiter(job);
  };
  if (loop.platform().TakeBlockingJob(run_and_resume,
                                      queue_->has_one_thread())) {
    return;
  }
  if (absl::Status queued = queue_->Add(job_); !queued.ok()) {
    job_->Fail(std::move(queued));
    waiter_.ResumeLater();
  }
}

}  // namespace internal

BlockingPool::BlockingPool(BlockingPoolOptions options)
    : queue_(std::make_shared<internal::BlockingQueue>(options)) {}

BlockingPool::~BlockingPool() { queue_->Close(); }

BlockingPool& BlockingPool::Default() {
  static auto* const pool = new BlockingPool;
  return *pool;
}

}  // namespace pinwheel
