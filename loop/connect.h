// Opens a stream socket without blocking the loop.
//
//   absl::StatusOr<Descriptor> socket = co_await Connect(address, 5s);
//
//   Connector connector(loop);
//   connector.Start(address, 5s, [](absl::StatusOr<Descriptor> socket) {...});
//
// A timeout of zero leaves the limit to the system. An error names the address.

#ifndef PINWHEEL_LOOP_CONNECT_H_
#define PINWHEEL_LOOP_CONNECT_H_

#include <coroutine>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "pinwheel/loop/channel.h"
#include "pinwheel/loop/timer.h"
#include "pinwheel/loop/waiter.h"

namespace pinwheel {

// One attempt at a time. Destroying it cancels the attempt.
class Connector final : IoHandler, TimerBase {
 public:
  using Callback = absl::AnyInvocable<void(absl::StatusOr<Descriptor>)>;

  explicit Connector(EventLoop& loop)
      : TimerBase(loop), channel_(loop, *this) {}

  // Calls back exactly once unless cancelled, and never from within this call.
  // The callback may destroy or restart the connector.
  void Start(const SocketAddress& address, Duration timeout, Callback callback);
  // Closes the socket. The callback is not called.
  void Cancel();

 private:
  absl::Status Begin();
  void Finish(const absl::Status& status);

  void OnWritable() override;
  void OnAborted(const absl::Status& cause) override { Finish(cause); }
  void OnTimer() override { Finish(timer_outcome_); }

  Channel channel_;
  SocketAddress address_;
  Callback callback_;
  // The error to report when the timer fires. It is either the timeout, or an
  // immediate failure, which must not be reported from within Start.
  absl::Status timer_outcome_;
};

class [[nodiscard]] Connect {
 public:
  Connect(const SocketAddress& address, Duration timeout)
      : address_(address), timeout_(timeout) {}
  Connect(Connect&& other) noexcept : Connect(other.address_, other.timeout_) {}

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> handle);
  absl::StatusOr<Descriptor> await_resume() { return std::move(result_); }

 private:
  SocketAddress address_;
  Duration timeout_;
  Connector connector_{EventLoop::Here()};
  absl::StatusOr<Descriptor> result_;
  Waiter waiter_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_CONNECT_H_
