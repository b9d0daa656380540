#include "pinwheel/net/socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace pinwheel {

absl::Status SetSocketOptions(const Descriptor& socket, int family,
                              const SocketOptions& options) {
  absl::Status status;
  const auto set = [&](int level, int name, int value) {
    status.Update(internal::SocketStatus(
        internal::SetOption(socket, level, name, value)));
  };
  if (options.send_buffer != 0) set(SOL_SOCKET, SO_SNDBUF, options.send_buffer);
  if (options.receive_buffer != 0) {
    set(SOL_SOCKET, SO_RCVBUF, options.receive_buffer);
  }
  if (family == AF_UNIX) return status;

  if (options.no_delay) set(IPPROTO_TCP, TCP_NODELAY, 1);
  if (options.keep_alive != kForever) {
    constexpr int64_t kLongestIdleSeconds = 32767;  // Linux refuses more.
    const int64_t seconds =
        std::chrono::ceil<std::chrono::seconds>(options.keep_alive).count();
    set(SOL_SOCKET, SO_KEEPALIVE, 1);
    set(IPPROTO_TCP, TCP_KEEPIDLE,
        static_cast<int>(std::clamp<int64_t>(seconds, 1, kLongestIdleSeconds)));
  }
  return status;
}

namespace internal {

int SetOption(const Descriptor& socket, int level, int name, int value) {
  return socket.platform().SetOption(socket.get(), level, name, &value,
                                     sizeof(value));
}

absl::Status SocketStatus(ssize_t result) {
  if (result >= 0) return absl::OkStatus();
  const int error = static_cast<int>(-result);
  // Whether a write to a reset connection fails with EPIPE or ECONNRESET
  // depends only on timing, so both get the same status code.
  const int kind = error == EPIPE ? ECONNRESET : error;
  return {absl::ErrnoToStatusCode(kind),
          std::generic_category().message(error)};
}

absl::Status WithContext(const absl::Status& status,
                         const std::string& context) {
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

}  // namespace internal
}  // namespace pinwheel
