#include "pinwheel/net/http/body_stream.h"

#include <thread>
#include <utility>

#include "pinwheel/loop/change_signal.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/loop/task_group.h"

namespace pinwheel {

class BodyStream::Shared {
 public:
  explicit Shared(Source source) : source_(std::move(source)) {
    if (home_ != nullptr) handle_ = home_->handle();
  }

  // If the home loop has closed, what the source holds cannot safely be freed.
  static void Destroy(Shared* shared) {
    if (shared->is_at_home()) {
      delete shared;
    } else {
      LoopHandle(shared->handle_).Execute([shared] { delete shared; });
    }
  }

  static Task<BodyPiece> Pull(std::shared_ptr<Shared> shared) {
    if (shared == nullptr) co_return std::nullopt;
    if (shared->is_at_home()) co_return co_await shared->source_();
    if (shared->order_ == nullptr && !Order::Place(shared)) {
      co_return absl::UnavailableError("the body's loop has closed");
    }
    if (!shared->order_->piece) co_await shared->order_->filled.Wait("a body");
    co_return *std::move(std::exchange(shared->order_, nullptr)->piece);
  }

 private:
  // A piece that another loop has asked for, which only that loop touches. It
  // is kept if the wait for it is cancelled.
  struct Order {
    static bool Place(const std::shared_ptr<Shared>& shared) {
      shared->order_ = std::make_shared<Order>();
      const bool placed = shared->handle_.Execute(
          [shared, order = shared->order_, back = EventLoop::Here().handle()] {
            shared->fills_.Start([self = shared.get(), order, back] {
              return self->Fill(order, back);
            });
          });
      if (!placed) shared->order_ = nullptr;
      return placed;
    }

    std::optional<BodyPiece> piece;
    ChangeSignal filled;
  };

  bool is_at_home() const {
    const EventLoop* here = EventLoop::Current();
    return home_ == nullptr || here == home_ ||
           (here == nullptr && thread_ == std::this_thread::get_id());
  }

  Task<> Fill(std::shared_ptr<Order> order, LoopHandle back) {
    BodyPiece piece;
    try {
      piece = co_await source_();
    } catch (...) {
      piece = absl::InternalError(DescribeCurrentException());
    }
    back.Execute([order, piece = std::move(piece)]() mutable {
      order->piece = std::move(piece);
      order->filled.ResumeFirst();
    });
  }

  Source source_;
  const EventLoop* const home_ = EventLoop::Current();
  const std::thread::id thread_ = std::this_thread::get_id();
  LoopHandle handle_;
  std::shared_ptr<Order> order_;
  TaskGroup fills_;  // Last, so that it is cancelled first.
};

BodyStream::BodyStream(Source source)
    : shared_(new Shared(std::move(source)), Shared::Destroy) {}

Task<BodyPiece> BodyStream::Next() const { return Shared::Pull(shared_); }

}  // namespace pinwheel
