#include "pinwheel/loop/connect.h"

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"

namespace pinwheel {
namespace {

absl::Status FromResult(int result) {
  if (result >= 0) return absl::OkStatus();
  return {absl::ErrnoToStatusCode(-result),
          std::generic_category().message(-result)};
}

}  // namespace

void Connector::Start(const SocketAddress& address, Duration timeout,
                      Callback callback) {
  Cancel();
  address_ = address;
  callback_ = std::move(callback);
  timer_outcome_ = Begin();
  if (!timer_outcome_.ok()) {
    StartAt(loop().Now());
  } else if (timeout != Duration::zero()) {
    timer_outcome_ =
        absl::DeadlineExceededError("timed out after " + ToString(timeout));
    TimerBase::Start(timeout);
  }
}

void Connector::Cancel() {
  TimerBase::Cancel();
  channel_.Close();
  callback_ = nullptr;
}

// A socket that connects at once is writable at the next poll, like any other.
absl::Status Connector::Begin() {
  Platform& platform = loop().platform();
  const int fd = platform.Socket(address_.family(), SOCK_STREAM);
  if (fd < 0) return FromResult(fd);
  Descriptor socket(fd, platform);
  const int result = platform.Connect(fd, address_);
  if (result < 0 && result != -EINPROGRESS) return FromResult(result);
  return channel_.Open(std::move(socket), kWritable);
}

void Connector::OnWritable() {
  Platform& platform = loop().platform();
  const int fd = channel_.fd();
  int result = platform.TakeError(fd);
  // If nothing listens on a local port, the system may pick that very port for
  // this end, and TCP then connects the socket to itself. A reset frees the
  // port for its server at once.
  if (result == 0 && platform.LocalAddress(fd) == address_) {
    const linger at_once = {.l_onoff = 1, .l_linger = 0};
    platform.SetOption(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
    result = -ECONNREFUSED;
  }
  Finish(FromResult(result));
}

void Connector::Finish(const absl::Status& status) {
  absl::StatusOr<Descriptor> outcome = channel_.Release();
  if (!status.ok()) {
    outcome = absl::Status(
        status.code(), absl::StrCat("cannot connect to ", address_.ToString(),
                                    ": ", status.message()));
  }
  Callback callback = std::move(callback_);
  Cancel();
  callback(std::move(outcome));
}

void Connect::await_suspend(std::coroutine_handle<> handle) {
  waiter_.Suspend(handle, "a connection");
  connector_.Start(address_, timeout_,
                   [this](absl::StatusOr<Descriptor> socket) {
                     result_ = std::move(socket);
                     waiter_.Resume();
                   });
}

}  // namespace pinwheel
