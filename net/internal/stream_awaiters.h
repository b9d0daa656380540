// What a Stream's coroutine methods return.

#ifndef PINWHEEL_NET_INTERNAL_STREAM_AWAITERS_H_
#define PINWHEEL_NET_INTERNAL_STREAM_AWAITERS_H_

#include <coroutine>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "pinwheel/loop/intrusive_list.h"
#include "pinwheel/loop/waiter.h"
#include "pinwheel/net/codec.h"

namespace pinwheel {

class Stream;

namespace internal {

// Awaits one frame. Input is removed from the stream only immediately before
// the coroutine resumes, so a cancelled read never loses data.
class [[nodiscard]] StreamRead {
 public:
  StreamRead(Stream& stream, Codec* codec) : stream_(stream), codec_(codec) {}
  StreamRead(StreamRead&& other) noexcept
      : StreamRead(other.stream_, other.codec_) {}
  ~StreamRead() { Detach(); }

  bool await_ready();
  void await_suspend(std::coroutine_handle<> handle);
  absl::StatusOr<std::string> await_resume() { return std::move(result_); }

  // If `bytes` begins with a complete frame, removes it and resumes the
  // coroutine with it. A decoding error also resumes the coroutine. Returns
  // false if more input is needed.
  bool Take(std::string_view& bytes);
  // Called at the end of the input. Resumes the coroutine with the remaining
  // bytes as a last frame, or with kOutOfRange if there are none.
  void TakeLast(std::string_view rest);
  void WakeIfNoMoreInput();
  void Cancel(absl::Status error);

 private:
  bool CheckNoMoreInput();
  void Detach();
  void Resume(const absl::StatusOr<std::string_view>& payload);

  Stream& stream_;
  Codec* codec_;
  bool attached_ = false;
  absl::StatusOr<std::string> result_;
  Waiter waiter_;
};

class [[nodiscard]] StreamWait : public IntrusiveNode {
 public:
  enum class Until : uint8_t { kOpened, kCaughtUp, kClosed };

  StreamWait(Stream& stream, Until until) : stream_(stream), until_(until) {}
  StreamWait(StreamWait&& other) noexcept
      : StreamWait(other.stream_, other.until_) {}

  bool await_ready();
  void await_suspend(std::coroutine_handle<> handle);
  absl::Status await_resume() { return std::move(result_); }

  void WakeIfDone();

 private:
  Stream& stream_;
  Until until_;
  absl::Status result_;
  Waiter waiter_;
};

}  // namespace internal
}  // namespace pinwheel

#endif  // PINWHEEL_NET_INTERNAL_STREAM_AWAITERS_H_
