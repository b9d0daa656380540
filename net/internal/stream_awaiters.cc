#include "pinwheel/net/internal/stream_awaiters.h"

#include "pinwheel/net/stream.h"

namespace pinwheel::internal {
namespace {

absl::Status EndOfInput() {
  return absl::OutOfRangeError("the peer has ended the stream");
}

}  // namespace

bool StreamRead::await_ready() {
  if (stream_.reader_ == nullptr) return CheckNoMoreInput();
  result_ = absl::FailedPreconditionError(
      "another coroutine is reading from this stream");
  return true;
}

void StreamRead::await_suspend(std::coroutine_handle<> handle) {
  waiter_.Suspend(handle, "input from a connection");
  attached_ = true;
  stream_.reader_ = this;
  stream_.OnInputWanted();
}

bool StreamRead::Take(std::string_view& bytes) {
  RawCodec raw;
  const absl::StatusOr<Frame> frame =
      (codec_ == nullptr ? raw : *codec_).Decode(bytes);
  if (!frame.ok()) {
    Resume(frame.status());
  } else if (frame->size != 0) {
    bytes = bytes.substr(frame->size);
    Resume(frame->payload);
  } else {
    return false;
  }
  return true;
}

void StreamRead::TakeLast(std::string_view rest) {
  if (rest.empty()) return Resume(EndOfInput());
  Resume(codec_ == nullptr ? rest : codec_->DecodeLast(rest));
}

void StreamRead::WakeIfNoMoreInput() {
  if (CheckNoMoreInput()) Cancel(result_.status());
}

void StreamRead::Cancel(absl::Status error) {
  result_ = std::move(error);
  Detach();
  waiter_.ResumeLater();
}

// If the stream can give no more input, stores the reason as the result and
// returns true.
bool StreamRead::CheckNoMoreInput() {
  if (stream_.closed() && !stream_.error_.ok()) {
    result_ = stream_.error_;
  } else if (stream_.closing_) {
    result_ = absl::CancelledError("the stream was closed");
  } else if (stream_.input_state_ == Stream::kEnded) {
    result_ = EndOfInput();
  } else {
    return false;
  }
  return true;
}

void StreamRead::Detach() {
  if (std::exchange(attached_, false)) stream_.reader_ = nullptr;
}

void StreamRead::Resume(const absl::StatusOr<std::string_view>& payload) {
  if (payload.ok()) {
    result_.emplace(*payload);
  } else {
    result_ = payload.status();
  }
  Detach();
  waiter_.Resume();
}

bool StreamWait::await_ready() {
  result_ = stream_.error_;
  switch (until_) {
    case Until::kOpened:
      return stream_.phase_ >= Stream::kOpen;
    case Until::kCaughtUp:
      if (result_.ok() && !stream_.writable()) {
        result_ = absl::CancelledError("the stream's output has been ended");
      }
      return !result_.ok() || !stream_.behind();
    case Until::kClosed:
      break;
  }
  return stream_.closed();
}

void StreamWait::await_suspend(std::coroutine_handle<> handle) {
  waiter_.Suspend(handle, "a connection's peer");
  stream_.waiters_.PushBack(*this);
}

void StreamWait::WakeIfDone() {
  if (!await_ready()) return;
  Unlink();
  waiter_.ResumeLater();
}

}  // namespace pinwheel::internal
