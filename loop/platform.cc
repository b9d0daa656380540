#include "pinwheel/loop/platform.h"

#include <linux/sockios.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <system_error>

#include "pinwheel/loop/descriptor.h"

namespace pinwheel {
namespace {

template <typename T>
T OrErrno(T result) {
  return result < 0 ? -errno : result;
}

int OrThrow(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

SocketAddress AddressBy(int (*call)(int, sockaddr*, socklen_t*), int fd) {
  sockaddr_storage storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof(storage);
  if (call(fd, address, &size) != 0) return {};
  return {address, size};
}

// The headers of as many slots as one system call takes.
struct DatagramHeaders {
  static constexpr size_t kCapacity = 64;

  explicit DatagramHeaders(std::span<const DatagramSlot> slots)
      : count(std::min(slots.size(), kCapacity)) {
    for (size_t i = 0; i < count; ++i) {
      pieces[i] = {slots[i].bytes.data(), slots[i].bytes.size()};
      headers[i] = {
          .msg_hdr = {.msg_name = const_cast<sockaddr*>(slots[i].peer.data()),
                      .msg_namelen = slots[i].peer.size(),
                      .msg_iov = &pieces[i],
                      .msg_iovlen = 1}};
    }
  }

  size_t count;
  std::array<iovec, kCapacity> pieces;
  std::array<mmsghdr, kCapacity> headers;
};

class EpollSelector final : public Selector {
 public:
  EpollSelector()
      : epoll_(OrThrow(epoll_create1(EPOLL_CLOEXEC), "epoll_create1")),
        waker_(OrThrow(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")) {
    // The eventfd is edge-triggered, and every write produces an event, so its
    // counter never needs to be read.
    epoll_event event = {.events = EPOLLIN | EPOLLET, .data = {.u64 = kWake}};
    OrThrow(epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, waker_.get(), &event),
            "epoll_ctl");
  }

  int Add(int fd, unsigned interest, uint64_t attachment) override {
    return Control(EPOLL_CTL_ADD, fd, interest, attachment);
  }
  int Modify(int fd, unsigned interest, uint64_t attachment) override {
    return Control(EPOLL_CTL_MOD, fd, interest, attachment);
  }
  void Remove(int fd) override { Control(EPOLL_CTL_DEL, fd, 0, 0); }

  void Wake() override { eventfd_write(waker_.get(), 1); }

  std::span<const Event> Poll(Duration timeout) override {
    const int ready =
        epoll_wait(epoll_.get(), raw_.data(), kBatch, Milliseconds(timeout));
    size_t count = 0;
    for (int i = 0; i < ready; ++i) {
      if (raw_[i].data.u64 == kWake) continue;
      const uint32_t bits = raw_[i].events;
      events_[count++] = {
          .attachment = raw_[i].data.u64,
          .events = Translate(bits, EPOLLIN, kReadable) |
                    Translate(bits, EPOLLOUT, kWritable) |
                    Translate(bits, EPOLLERR | EPOLLHUP, kHangup)};
    }
    return {events_.data(), count};
  }

 private:
  static constexpr uint64_t kWake = UINT64_MAX;
  static constexpr int kBatch = 256;

  static unsigned Translate(unsigned bits, unsigned from, unsigned to) {
    return (bits & from) != 0 ? to : 0;
  }

  // Rounds up, so that the loop does not wake before its timer is due.
  static int Milliseconds(Duration timeout) {
    if (timeout == kForever) return -1;
    const Duration longest = std::chrono::milliseconds(INT_MAX);
    return static_cast<int>(
        std::chrono::ceil<std::chrono::milliseconds>(std::min(timeout, longest))
            .count());
  }

  int Control(int operation, int fd, unsigned interest, uint64_t attachment) {
    epoll_event event = {.events = Translate(interest, kReadable, EPOLLIN) |
                                   Translate(interest, kWritable, EPOLLOUT),
                         .data = {.u64 = attachment}};
    return OrErrno(epoll_ctl(epoll_.get(), operation, fd, &event));
  }

  Descriptor epoll_;
  Descriptor waker_;
  std::array<epoll_event, kBatch> raw_;
  std::array<Event, kBatch> events_;
};

}  // namespace

Platform& Platform::System() {
  static auto* const system = new Platform;
  return *system;
}

TimePoint Platform::Now() { return std::chrono::steady_clock::now(); }

uint64_t Platform::RandomSeed() {
  uint64_t seed = 0;
  OrThrow(getentropy(&seed, sizeof(seed)), "getentropy");
  return seed;
}

std::unique_ptr<Selector> Platform::NewSelector() {
  return std::make_unique<EpollSelector>();
}

bool Platform::TakeBlockingJob(absl::AnyInvocable<void()>& /*job*/,
                               bool /*in_order*/) {
  return false;
}

int Platform::Socket(int family, int type) {
  return OrErrno(socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

int Platform::Bind(int fd, const SocketAddress& address) {
  return OrErrno(bind(fd, address.data(), address.size()));
}

int Platform::Listen(int fd, int backlog) {
  return OrErrno(listen(fd, backlog));
}

int Platform::Accept(int fd) {
  return OrErrno(accept4(fd, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

int Platform::Connect(int fd, const SocketAddress& address) {
  return OrErrno(connect(fd, address.data(), address.size()));
}

ssize_t Platform::Read(int fd, std::span<char> buffer) {
  return OrErrno(recv(fd, buffer.data(), buffer.size(), 0));
}

ssize_t Platform::Write(int fd, std::span<const iovec> pieces) {
  if (pieces.size() == 1) {
    return OrErrno(
        send(fd, pieces[0].iov_base, pieces[0].iov_len, MSG_NOSIGNAL));
  }
  const msghdr message = {.msg_iov = const_cast<iovec*>(pieces.data()),
                          .msg_iovlen = pieces.size()};
  return OrErrno(sendmsg(fd, &message, MSG_NOSIGNAL));
}

int Platform::ReceiveDatagrams(int fd, std::span<DatagramSlot> slots) {
  DatagramHeaders batch(slots);
  std::array<sockaddr_storage, DatagramHeaders::kCapacity> peers;
  for (size_t i = 0; i < batch.count; ++i) {
    batch.headers[i].msg_hdr.msg_name = &peers[i];
    batch.headers[i].msg_hdr.msg_namelen = sizeof(peers[i]);
  }
  const int count =
      OrErrno(recvmmsg(fd, batch.headers.data(), batch.count, 0, nullptr));
  for (int i = 0; i < count; ++i) {
    slots[i] = {slots[i].bytes.first(batch.headers[i].msg_len),
                {reinterpret_cast<const sockaddr*>(&peers[i]),
                 batch.headers[i].msg_hdr.msg_namelen}};
  }
  return count;
}

int Platform::SendDatagrams(int fd, std::span<const DatagramSlot> slots) {
  DatagramHeaders batch(slots);
  return OrErrno(sendmmsg(fd, batch.headers.data(), batch.count, MSG_NOSIGNAL));
}

int Platform::Shutdown(int fd, int how) { return OrErrno(shutdown(fd, how)); }

int Platform::Close(int fd) { return OrErrno(close(fd)); }

int Platform::SetOption(int fd, int level, int name, const void* value,
                        socklen_t size) {
  return OrErrno(setsockopt(fd, level, name, value, size));
}

int Platform::TakeError(int fd) {
  int error = 0;
  socklen_t size = sizeof(error);
  if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) != 0) return -errno;
  return -error;
}

int Platform::UnacknowledgedBytes(int fd) {
  int bytes = 0;
  return ioctl(fd, SIOCOUTQ, &bytes) == 0 ? bytes : -errno;
}

SocketAddress Platform::LocalAddress(int fd) {
  return AddressBy(&getsockname, fd);
}

SocketAddress Platform::PeerAddress(int fd) {
  return AddressBy(&getpeername, fd);
}

}  // namespace pinwheel
