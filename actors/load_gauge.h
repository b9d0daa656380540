// Counts the messages that a sender has given to a worker, and that the worker
// has not finished. Unlike AnyRef::backlog, that includes the message being
// handled, and those that are on their way to another loop.
//
//   worker.Send(job);
//   gauge.CountLastSend(worker);
//   size_t load = gauge.unfinished();

#ifndef PINWHEEL_ACTORS_LOAD_GAUGE_H_
#define PINWHEEL_ACTORS_LOAD_GAUGE_H_

#include <atomic>
#include <cstddef>
#include <utility>

#include "pinwheel/actors/ref.h"

namespace pinwheel {

// One thread at a time may use it.
class LoadGauge {
 public:
  // Counts one message, until the worker has finished or stashed the mail that
  // the caller has sent to it so far, or has stopped. That costs about one more
  // send.
  void CountLastSend(AnyRef worker);

  size_t unfinished() const { return own_.count() - 1; }

 private:
  // The gauge holds one share of a count, and so does a marker that follows
  // each message. Whichever goes last frees the count.
  class Share {
   public:
    Share() : count_(new std::atomic<size_t>(1)) {}
    Share(Share&& other) noexcept
        : count_(std::exchange(other.count_, nullptr)) {}
    Share& operator=(Share&&) = delete;
    ~Share() {
      if (count_ != nullptr && --*count_ == 0) delete count_;
    }

    Share Split() const {
      count_->fetch_add(1, std::memory_order_relaxed);
      return Share(count_);
    }
    size_t count() const { return count_->load(std::memory_order_relaxed); }

   private:
    explicit Share(std::atomic<size_t>* count) : count_(count) {}

    std::atomic<size_t>* count_;
  };

  Share own_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_LOAD_GAUGE_H_
