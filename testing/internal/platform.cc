#include "pinwheel/testing/internal/platform.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "pinwheel/loop/event_loop.h"

namespace pinwheel::internal::sim {
namespace {

constexpr Duration kLongestBlockingJob = std::chrono::milliseconds(5);

}  // namespace

SimulatedSelector::~SimulatedSelector() {
  while (!interests_.empty()) Remove(interests_.begin()->first);
}

int SimulatedSelector::Add(int fd, unsigned interest, uint64_t attachment) {
  TcpSocket* socket = network_.Find(host_, fd);
  if (socket == nullptr) return -EBADF;
  if (!interests_.emplace(fd, Event()).second) return -EEXIST;
  socket->set_watcher(&maybe_ready_);
  return Modify(fd, interest, attachment);
}

int SimulatedSelector::Modify(int fd, unsigned interest, uint64_t attachment) {
  const auto found = interests_.find(fd);
  if (found == interests_.end()) return -ENOENT;
  found->second = {.attachment = attachment, .events = interest | kHangup};
  maybe_ready_.insert(fd);
  return 0;
}

void SimulatedSelector::Remove(int fd) {
  if (interests_.erase(fd) == 0) return;
  maybe_ready_.erase(fd);
  if (TcpSocket* socket = network_.Find(host_, fd)) {
    socket->set_watcher(nullptr);
  }
}

Selector::Event SimulatedSelector::EventOf(int fd) {
  const TcpSocket* socket = network_.Find(host_, fd);
  Event event = interests_.at(fd);
  event.events &= socket == nullptr ? 0 : socket->Readiness();
  return event;
}

bool SimulatedSelector::HasEvents() {
  while (!maybe_ready_.empty() && EventOf(*maybe_ready_.begin()).events == 0) {
    maybe_ready_.erase(maybe_ready_.begin());
  }
  return !maybe_ready_.empty();
}

// The events are shuffled, in an order that the seed decides.
std::span<const Selector::Event> SimulatedSelector::Poll(Duration /*timeout*/) {
  events_.clear();
  for (auto fd = maybe_ready_.begin(); fd != maybe_ready_.end();) {
    const Event event = EventOf(*fd);
    if (event.events == 0) {
      fd = maybe_ready_.erase(fd);
      continue;
    }
    events_.push_back(event);
    std::swap(events_.back(), events_[network_.rng().Below(events_.size())]);
    ++fd;
  }
  return events_;
}

template <typename Method, typename... Args>
auto SimulatedPlatform::Call(int fd, Method method, Args... args) {
  TcpSocket* socket = network_.Find(host_, fd);
  return socket == nullptr ? -EBADF : (socket->*method)(args...);
}

void SimulatedPlatform::EndProcess() {
  dead_ = true;
  for (TcpSocket* socket : network_.OpenSockets(host_)) socket->Close();
}

std::unique_ptr<Selector> SimulatedPlatform::NewSelector() {
  return std::make_unique<SimulatedSelector>(network_, host_);
}

// Half of the jobs take no virtual time, so that their results race with other
// messages.
bool SimulatedPlatform::TakeBlockingJob(absl::AnyInvocable<void()>& job,
                                        bool in_order) {
  Rng& rng = network_.rng();
  const Duration longest = rng.OneOf<Duration>({{}, kLongestBlockingJob});
  TimePoint time = Now() + rng.Between({}, longest);
  if (in_order) time = last_ordered_job_ = std::max(time, last_ordered_job_);
  network_.scheduler().ScheduleArrival(time, std::move(job));
  return true;
}

int SimulatedPlatform::Socket(int family, int type) {
  if (dead_) return -ENETDOWN;
  if (family != AF_INET && family != AF_INET6) return -EAFNOSUPPORT;
  if (type != SOCK_STREAM) return -ESOCKTNOSUPPORT;
  TcpSocket& socket = network_.NewSocket(host_, family);
  socket.MarkOpen();
  return socket.fd();
}

int SimulatedPlatform::Bind(int fd, const SocketAddress& address) {
  return Call(fd, &TcpSocket::Bind, address);
}

int SimulatedPlatform::Listen(int fd, int backlog) {
  return Call(fd, &TcpSocket::Listen, backlog);
}

int SimulatedPlatform::Accept(int fd) { return Call(fd, &TcpSocket::Accept); }

int SimulatedPlatform::Connect(int fd, const SocketAddress& address) {
  return Call(fd, &TcpSocket::Connect, address);
}

ssize_t SimulatedPlatform::Read(int fd, std::span<char> buffer) {
  return Call(fd, &TcpSocket::Read, buffer);
}

// A real loop has published its messages to other loops by the time it flushes
// its sockets, so nothing that the peer does in response can overtake them. A
// simulated loop holds its messages longer, so they are published here.
ssize_t SimulatedPlatform::Write(int fd, std::span<const iovec> pieces) {
  EventLoop::PublishMail();
  return Call(fd, &TcpSocket::Write, pieces);
}

int SimulatedPlatform::Shutdown(int fd, int how) {
  EventLoop::PublishMail();
  return Call(fd, &TcpSocket::Shutdown, how);
}

int SimulatedPlatform::Close(int fd) { return Call(fd, &TcpSocket::Close); }

int SimulatedPlatform::SetOption(int fd, int level, int name, const void* value,
                                 socklen_t size) {
  if (size < sizeof(int)) return -EINVAL;
  int number = *static_cast<const int*>(value);
  if (level == SOL_SOCKET && name == SO_LINGER) {
    if (size < sizeof(linger)) return -EINVAL;
    // All that matters is whether closing resets the connection.
    const auto& option = *static_cast<const linger*>(value);
    number = option.l_onoff != 0 && option.l_linger == 0 ? 1 : 0;
  }
  return Call(fd, &TcpSocket::SetOption, level, name, number);
}

int SimulatedPlatform::TakeError(int fd) {
  return Call(fd, &TcpSocket::TakeError);
}

int SimulatedPlatform::UnacknowledgedBytes(int fd) {
  return Call(fd, &TcpSocket::UnacknowledgedBytes);
}

SocketAddress SimulatedPlatform::LocalAddress(int fd) {
  const TcpSocket* socket = network_.Find(host_, fd);
  return socket == nullptr ? SocketAddress() : socket->local();
}

SocketAddress SimulatedPlatform::PeerAddress(int fd) {
  const TcpSocket* socket = network_.Find(host_, fd);
  return socket == nullptr ? SocketAddress() : socket->peer();
}

}  // namespace pinwheel::internal::sim
