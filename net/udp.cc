#include "pinwheel/net/udp.h"

#include <netinet/in.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/net/address.h"
#include "pinwheel/net/socket.h"

namespace pinwheel {
namespace {

using internal::SocketStatus;

constexpr size_t kBatch = 32;
constexpr size_t kSlotBytes = 65536;
// The largest payloads that fit in an IP packet after the headers.
constexpr size_t kLongestOverIpv4 = 65507;
constexpr size_t kLongestOverIpv6 = 65527;

// Each slot is large enough for any datagram, so none is truncated. The memory
// is not initialised, so only the pages that receive data become resident.
struct ReceiveBatch {
  std::span<DatagramSlot> Reset() {
    for (size_t i = 0; i < kBatch; ++i) {
      slots[i].bytes = {memory.get() + (i * kSlotBytes), kSlotBytes};
    }
    return slots;
  }

  std::unique_ptr<char[]> memory =
      std::make_unique_for_overwrite<char[]>(kBatch * kSlotBytes);
  std::array<DatagramSlot, kBatch> slots;
};

}  // namespace

UdpSocket::~UdpSocket() {
  if (channel_.is_open() && !unsent_.empty()) Flush();
}

absl::Status UdpSocket::Bind(std::string_view address,
                             const UdpOptions& options) {
  return internal::BindTo(address, [&](const SocketAddress& local) {
    return Open(local, options);
  });
}

absl::Status UdpSocket::Open(const SocketAddress& address,
                             const UdpOptions& options) {
  if (channel_.is_open()) {
    return absl::FailedPreconditionError("the socket is bound already");
  }
  if (address.family() == AF_UNIX) {
    return absl::InvalidArgumentError("UDP needs an IP address");
  }
  Platform& platform = channel_.loop().platform();
  const int fd = platform.Socket(address.family(), SOCK_DGRAM);
  if (fd < 0) return SocketStatus(fd);
  Descriptor socket(fd, platform);

  absl::Status status =
      SetSocketOptions(socket, address.family(),
                       {.no_delay = false,
                        .keep_alive = kForever,
                        .send_buffer = options.send_buffer,
                        .receive_buffer = options.receive_buffer});
  const auto set = [&](int level, int name, int value) {
    status.Update(
        SocketStatus(internal::SetOption(socket, level, name, value)));
  };
  if (address.family() == AF_INET6) set(IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (options.reuse_port) set(SOL_SOCKET, SO_REUSEPORT, 1);
  if (options.broadcast) set(SOL_SOCKET, SO_BROADCAST, 1);
  if (status.ok()) status = SocketStatus(platform.Bind(fd, address));
  if (!status.ok()) return status;

  address_ = platform.LocalAddress(fd);
  max_unsent_ = options.max_unsent;
  return channel_.Open(std::move(socket), kReadable);
}

void UdpSocket::ResumeReading() {
  if (std::exchange(paused_, false)) channel_.RequestResume();
}

void UdpSocket::OnResume() {
  const std::weak_ptr<void> alive = alive_token_;
  while (!paused_ && !held_.empty()) {
    const HeldDatagram datagram = std::move(held_.front());
    held_.pop_front();
    handler_.OnDatagram(datagram.bytes, datagram.from);
    if (alive.expired()) return;
  }
  UpdateInterest();
}

// A socket with more than a few batches waiting stays readable, so the rest
// comes in the next iteration.
void UdpSocket::OnReadable() {
  thread_local const auto batch = std::make_unique<ReceiveBatch>();
  const std::weak_ptr<void> alive = alive_token_;
  for (int reads = 0;
       reads < EventLoop::kMaxIoCallsPerEvent && !paused_ && held_.empty();
       ++reads) {
    const std::span<DatagramSlot> slots = batch->Reset();
    const int count =
        channel_.loop().platform().ReceiveDatagrams(channel_.fd(), slots);
    for (const DatagramSlot& slot : slots.first(std::max(count, 0))) {
      const std::string_view bytes(slot.bytes.data(), slot.bytes.size());
      if (paused_) {
        held_.push_back({std::string(bytes), slot.peer});
        continue;
      }
      handler_.OnDatagram(bytes, slot.peer);
      if (alive.expired()) return;
    }
    if (std::cmp_less(count, kBatch)) break;
  }
  UpdateInterest();
}

absl::Status UdpSocket::Send(std::string_view bytes, const SocketAddress& to) {
  if (!channel_.is_open()) {
    return absl::FailedPreconditionError("the UDP socket is not bound");
  }
  const size_t longest =
      to.family() == AF_INET6 ? kLongestOverIpv6 : kLongestOverIpv4;
  if (bytes.size() > longest) {
    return absl::InvalidArgumentError(
        absl::StrCat("a datagram to ", to.ToString(), " holds at most ",
                     longest, " bytes, not ", bytes.size()));
  }
  const auto full = [this] {
    return unsent_bytes_.size() + (unsent_.size() * sizeof(QueuedDatagram)) >=
           max_unsent_;
  };
  if (full() && !blocked_) Flush();
  if (full()) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the unsent datagrams have reached UdpOptions::max_unsent, ",
        max_unsent_, " bytes"));
  }
  unsent_.push_back({unsent_bytes_.size(), bytes.size(), to});
  unsent_bytes_ += bytes;
  if (!blocked_) channel_.RequestFlush();
  return absl::OkStatus();
}

void UdpSocket::Flush() {
  std::array<DatagramSlot, kBatch> slots;
  size_t sent = 0;
  blocked_ = false;
  while (sent < unsent_.size() && !blocked_) {
    const size_t count = std::min(kBatch, unsent_.size() - sent);
    for (size_t i = 0; i < count; ++i) {
      const QueuedDatagram& next = unsent_[sent + i];
      slots[i] = {{unsent_bytes_.data() + next.offset, next.size}, next.to};
    }
    const int result = channel_.loop().platform().SendDatagrams(
        channel_.fd(), {slots.data(), count});
    if (result >= 0) {
      sent += result;
    } else if (result == -EAGAIN) {
      blocked_ = true;
    } else {
      ++send_failures_;
      Log(Severity::kWarning, absl::StrCat("cannot send a datagram to ",
                                           unsent_[sent++].to.ToString(), ": ",
                                           SocketStatus(result).message()));
    }
  }
  const size_t done = blocked_ ? unsent_[sent].offset : unsent_bytes_.size();
  unsent_bytes_.erase(0, done);
  unsent_.erase(unsent_.begin(), unsent_.begin() + sent);
  for (QueuedDatagram& datagram : unsent_) datagram.offset -= done;
  UpdateInterest();
}

void UdpSocket::OnAborted(const absl::Status& cause) {
  Log(Severity::kError, absl::StrCat("the UDP socket on ", address_.ToString(),
                                     " has closed: ", cause.message()));
}

void UdpSocket::UpdateInterest() {
  channel_.SetInterest((paused_ ? 0U : kReadable) |
                       (blocked_ ? kWritable : 0U));
}

}  // namespace pinwheel
