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
    if (owner_loop_ != nullptr) handle_ = owner_loop_->handle();
  }

  // Deletes `shared` on the loop that made it. If that loop has closed, it is
  // leaked, because what the source holds cannot safely be freed elsewhere.
  static void Destroy(Shared* shared) {
    if (shared->on_owner_loop()) {
      delete shared;
    } else {
      LoopHandle(shared->handle_).Execute([shared] { delete shared; });
    }
  }

  static Task<BodyPiece> Pull(std::shared_ptr<Shared> shared) {
    if (shared == nullptr) co_return std::nullopt;
    if (shared->on_owner_loop()) co_return co_await shared->source_();
    if (shared->request_ == nullptr && !PieceRequest::Send(shared)) {
      co_return absl::UnavailableError("the body's loop has closed");
    }
    if (!shared->request_->piece) {
      co_await shared->request_->answered.Wait("a body");
    }
    co_return *std::move(std::exchange(shared->request_, nullptr)->piece);
  }

 private:
  // A request for one piece, made from a loop other than the owner's. Only the
  // requesting loop touches its fields. It is kept if the wait for it is
  // cancelled, so that the next call gets the piece.
  struct PieceRequest {
    static bool Send(const std::shared_ptr<Shared>& shared) {
      shared->request_ = std::make_shared<PieceRequest>();
      const bool sent =
          shared->handle_.Execute([shared, request = shared->request_,
                                   requester = EventLoop::Here().handle()] {
            shared->reads_.Start([self = shared.get(), request, requester] {
              return self->ReadFor(request, requester);
            });
          });
      if (!sent) shared->request_ = nullptr;
      return sent;
    }

    std::optional<BodyPiece> piece;
    ChangeSignal answered;
  };

  bool on_owner_loop() const {
    const EventLoop* here = EventLoop::Current();
    return owner_loop_ == nullptr || here == owner_loop_ ||
           (here == nullptr && thread_ == std::this_thread::get_id());
  }

  Task<> ReadFor(std::shared_ptr<PieceRequest> request, LoopHandle requester) {
    BodyPiece piece;
    try {
      piece = co_await source_();
    } catch (...) {
      piece = absl::InternalError(DescribeCurrentException());
    }
    requester.Execute([request, piece = std::move(piece)]() mutable {
      request->piece = std::move(piece);
      request->answered.ResumeFirst();
    });
  }

  Source source_;
  const EventLoop* const owner_loop_ = EventLoop::Current();
  const std::thread::id thread_ = std::this_thread::get_id();
  LoopHandle handle_;
  std::shared_ptr<PieceRequest> request_;
  // This is last so that its tasks are cancelled before the other members are
  // destroyed.
  TaskGroup reads_;
};

BodyStream::BodyStream(Source source)
    : shared_(new Shared(std::move(source)), Shared::Destroy) {}

Task<BodyPiece> BodyStream::Next() const { return Shared::Pull(shared_); }

}  // namespace pinwheel
