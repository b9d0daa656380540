#include "pinwheel/net/transport.h"

#include <cerrno>

#include "pinwheel/loop/event_loop.h"

namespace pinwheel {

Transport::Result Transport::Read(std::span<char> buffer) {
  const ssize_t result = platform_.Read(fd_, buffer);
  if (result > 0) {
    const auto bytes = static_cast<size_t>(result);
    stats_->bytes_received.Add(bytes);
    return {bytes == buffer.size() ? kDone : kNeedsRead, bytes};
  }
  if (result == 0) return {.outcome = kEnded};
  if (result == -EAGAIN) return {.outcome = kNeedsRead};
  return Fail(internal::SocketStatus(result));
}

Transport::Result Transport::Write(std::span<const iovec> pieces) {
  size_t offered = 0;
  for (const iovec& piece : pieces) offered += piece.iov_len;
  if (offered == 0) return {};
  const ssize_t result = platform_.Write(fd_, pieces);
  if (result >= 0) {
    const auto bytes = static_cast<size_t>(result);
    stats_->bytes_sent.Add(bytes);
    return {bytes == offered ? kDone : kNeedsWrite, bytes};
  }
  if (result == -EAGAIN) return {.outcome = kNeedsWrite};
  return Fail(internal::SocketStatus(result));
}

Transport::Result Transport::Shutdown() {
  const int result = platform_.Shutdown(fd_, SHUT_WR);
  // ENOTCONN follows a reset, which is for Read to report.
  if (result == 0 || result == -ENOTCONN) return {};
  return Fail(internal::SocketStatus(result));
}

}  // namespace pinwheel
