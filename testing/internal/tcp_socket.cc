#include "pinwheel/testing/internal/tcp_socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "pinwheel/loop/platform.h"
#include "pinwheel/testing/internal/network_model.h"

namespace pinwheel::internal::sim {
namespace {

using std::chrono::seconds;

// How long Linux retransmits, by the defaults that tcp(7) gives.
constexpr Duration kSynTimeout = seconds(127);
constexpr Duration kDataTimeout = seconds(15 * 60);
constexpr Duration kSynInterval = seconds(1);

// How an IPv6 socket sees an IPv4 address.
SocketAddress InFamily(int family, const SocketAddress& address) {
  if (family == address.family()) return address;
  return *SocketAddress::FromIp("::ffff:" + address.host(), address.port());
}

}  // namespace

int TcpSocket::Bind(const SocketAddress& address) {
  if (address.family() != family_) return -EAFNOSUPPORT;
  if (local_.family() != AF_UNSPEC) return -EINVAL;
  return network_.Bind(*this, address, local_);
}

int TcpSocket::Listen(int backlog) {
  if (state_ != kNew || local_.family() == AF_UNSPEC) return -EINVAL;
  state_ = kListening;
  backlog_ = std::max(backlog, 0);
  return 0;
}

int TcpSocket::Accept() {
  if (!listening()) return -EINVAL;
  if (unaccepted_.empty()) return -EAGAIN;
  TcpSocket& accepted = *unaccepted_.front();
  unaccepted_.pop_front();
  accepted.MarkOpen();
  return accepted.fd_;
}

int TcpSocket::Connect(const SocketAddress& address) {
  if (address.family() != family_) return -EAFNOSUPPORT;
  if (state_ != kNew) return state_ == kConnecting ? -EALREADY : -EISCONN;
  remote_ = address;
  remote_host_ = network_.Route(host_, address);
  local_ = network_.SourceAddress(host_, address, local_.port());
  state_ = kConnecting;
  Send(kSyn);
  return -EINPROGRESS;
}

ssize_t TcpSocket::Read(std::span<char> buffer) {
  if (state_ == kNew || listening()) return -ENOTCONN;
  if (unread() == 0) {
    if (input_ended_) return 0;
    return state_ == kBroken ? TakeError() : -EAGAIN;
  }
  const bool was_full = unread() >= BufferSize(SO_RCVBUF);
  const size_t size = Shorten(std::min(unread(), buffer.size()),
                              network_.options().split_read_chance);
  read_ += input_.copy(buffer.data(), size, read_);
  if (read_ >= unread()) input_.erase(0, std::exchange(read_, 0));
  if (was_full) peer_->TransmitAt(network_.ArrivalTime());
  return static_cast<ssize_t>(size);
}

ssize_t TcpSocket::Write(std::span<const iovec> pieces) {
  if (state_ == kConnecting) return -EAGAIN;
  if (state_ == kConnected &&
      network_.rng().Chance(network_.options().reset_chance)) {
    InjectReset();
  }
  if (error_ != 0) return TakeError();
  if (state_ != kConnected || output_ended_) return -EPIPE;
  if (unsent_ >= BufferSize(SO_SNDBUF)) return -EAGAIN;

  size_t offered = 0;
  for (const iovec& piece : pieces) offered += piece.iov_len;
  const size_t size =
      Shorten(std::min(offered, BufferSize(SO_SNDBUF) - unsent_),
              network_.options().short_write_chance);
  std::string bytes;
  for (const iovec& piece : pieces) {
    bytes.append(static_cast<const char*>(piece.iov_base),
                 std::min(piece.iov_len, size - bytes.size()));
  }
  if (size != 0) Send(kData, std::move(bytes));
  return static_cast<ssize_t>(size);
}

// With the given chance, returns a size smaller than `size`. Half of those are
// at most 8 bytes, so that protocol headers often get split.
size_t TcpSocket::Shorten(size_t size, double chance) {
  Rng& rng = network_.rng();
  if (size <= 1 || !rng.Chance(chance)) return size;
  return 1 + rng.Below(std::min(size - 1, rng.OneOf<size_t>({8, SIZE_MAX})));
}

int TcpSocket::Shutdown(int how) {
  if (how != SHUT_WR) return -EOPNOTSUPP;
  if (state_ != kConnected) return -ENOTCONN;
  if (!std::exchange(output_ended_, true)) Send(kFin);
  Notify();
  return 0;
}

int TcpSocket::Close() {
  open_ = false;
  closed_ = true;
  watcher_ = nullptr;
  network_.Unbind(*this);
  for (TcpSocket* waiting : std::exchange(unaccepted_, {})) waiting->Abort();
  if (state_ != kConnected) {
    if (state_ != kBroken) MarkBroken(0);
  } else if (unread() != 0 || Option(SOL_SOCKET, SO_LINGER) != 0) {
    Abort();
  } else {
    Shutdown(SHUT_WR);
  }
  input_ = std::string();
  read_ = 0;
  return 0;
}

int TcpSocket::SetOption(int level, int name, int value) {
  options_[{level, name}] = value;
  return 0;
}

int TcpSocket::Option(int level, int name, int otherwise) const {
  const auto found = options_.find({level, name});
  return found == options_.end() ? otherwise : found->second;
}

size_t TcpSocket::BufferSize(int option) const {
  const int own = Option(SOL_SOCKET, option);
  return own > 0 ? own : network_.options().buffer_bytes;
}

SocketAddress TcpSocket::peer() const {
  return state_ == kConnected ? remote_ : SocketAddress();
}

std::string TcpSocket::Describe() const {
  if (listening()) return "a listener on " + local_.ToString();
  if (remote_.family() == AF_UNSPEC) return "an unconnected socket";
  return absl::StrCat("a connection from ", local_.ToString(), " to ",
                      remote_.ToString());
}

unsigned TcpSocket::Readiness() const {
  switch (state_) {
    case kNew:
      return kWritable | kHangup;
    case kListening:
      return unaccepted_.empty() ? 0 : kReadable;
    case kConnecting:
      return 0;
    case kBroken:
      return kReadable | kWritable | kHangup;
    case kConnected:
      break;
  }
  unsigned events = 0;
  if (unread() != 0 || input_ended_) events |= kReadable;
  if (unsent_ < BufferSize(SO_SNDBUF) || output_ended_) events |= kWritable;
  if (input_ended_ && output_ended_) events |= kHangup;
  return events;
}

void TcpSocket::Notify() {
  if (watcher_ != nullptr) watcher_->insert(fd_);
}

void TcpSocket::Send(Kind kind, std::string bytes) {
  TimePoint due = network_.ArrivalTime();
  if (!output_.empty()) due = std::max(due, output_.back().due);
  unsent_ += bytes.size();
  output_.push_back({.kind = kind, .due = due, .bytes = std::move(bytes)});
  TransmitAt(due);
}

void TcpSocket::TransmitAt(TimePoint time) {
  network_.scheduler().ScheduleArrival(time, [this] { Transmit(); });
}

// Delivers every packet that can arrive now.
void TcpSocket::Transmit() {
  while (!output_.empty() &&
         output_.front().due <= network_.scheduler().now()) {
    const Kind kind = output_.front().kind;
    if (network_.PartitionedSince(host_, remote_host_)) {
      if (std::exchange(retransmitting_, true)) return;
      return GiveUpAfter(kind == kSyn ? kSynTimeout : kDataTimeout);
    }
    if (kind == kSyn) return DeliverSyn();
    // Data waits while the peer's receive buffer is full. Data that is queued
    // ahead of a reset does not wait: it counts as already transmitted, so it
    // must have fitted in the window.
    if (kind == kData && state_ == kConnected && peer_->state_ == kConnected &&
        peer_->unread() >= peer_->BufferSize(SO_RCVBUF)) {
      return;
    }
    const std::string bytes = std::move(output_.front().bytes);
    output_.pop_front();
    unsent_ -= bytes.size();
    Notify();
    peer_->Receive(kind, bytes);
  }
}

void TcpSocket::DeliverSyn() {
  if (remote_host_ < 0) return MarkBroken(EHOSTUNREACH);
  TcpSocket* listener = network_.FindListener(remote_host_, remote_);
  if (network_.rng().Chance(network_.options().refuse_chance)) {
    listener = nullptr;
  }
  if (listener != nullptr &&
      listener->unaccepted_.size() > listener->backlog_) {
    Scheduler& scheduler = network_.scheduler();
    return scheduler.Schedule(scheduler.now() + kSynInterval,
                              [this] { Transmit(); });
  }
  output_.pop_front();

  const int family = listener != nullptr ? listener->family_ : family_;
  peer_ = &network_.NewSocket(remote_host_, family);
  peer_->peer_ = this;
  peer_->remote_host_ = host_;
  peer_->local_ = InFamily(family, remote_);
  peer_->remote_ = InFamily(family, local_);
  peer_->state_ = kConnected;
  if (listener == nullptr) return peer_->Abort();
  peer_->options_ = listener->options_;
  peer_->Send(kSynAck);
  listener->unaccepted_.push_back(peer_);
  listener->Notify();
}

void TcpSocket::Receive(Kind kind, std::string_view bytes) {
  Notify();
  if (kind == kReset) {
    if (state_ == kConnecting) return MarkBroken(ECONNREFUSED);
    const bool finished = input_ended_ && output_ended_ && output_.empty();
    if (state_ == kBroken || finished) return;
    return MarkBroken(input_ended_ ? EPIPE : ECONNRESET);
  }
  if (state_ == kBroken) {
    if (output_.empty()) Send(kReset);
  } else if (kind == kSynAck) {
    state_ = kConnected;
    network_.Record(host_, "opened " + Describe());
  } else if (kind == kFin) {
    input_ended_ = true;
  } else if (closed_) {
    Abort();
  } else {
    input_ += bytes;
    network_.Record(
        host_, absl::StrCat(bytes.size(), " bytes from ", remote_.ToString()));
  }
}

// Sends a reset in place of the output that has not left yet.
void TcpSocket::Abort() {
  if (state_ != kConnected) return;
  state_ = kBroken;
  uint64_t lost = network_.rng().Below(output_.size() + 1);
  for (; lost > 0 && output_.back().kind != kSynAck; --lost) {
    unsent_ -= output_.back().bytes.size();
    output_.pop_back();
  }
  Send(kReset);
}

void TcpSocket::MarkBroken(int error) {
  if (error != 0 && !closed_) {
    network_.Record(host_,
                    absl::StrCat(Describe(), " failed: ",
                                 std::generic_category().message(error)));
  }
  state_ = kBroken;
  error_ = error;
  output_.clear();
  unsent_ = 0;
  Notify();
}

void TcpSocket::InjectReset() {
  if (state_ != kConnected) return;
  Abort();
  error_ = ECONNRESET;
  network_.Record(host_, Describe() + " was reset");
  Notify();
}

bool TcpSocket::IsBetween(int host, int other) const {
  return (host_ == host && remote_host_ == other) ||
         (host_ == other && remote_host_ == host);
}

void TcpSocket::OnPartition() {
  if (state_ != kConnected || Option(SOL_SOCKET, SO_KEEPALIVE) == 0) return;
  GiveUpAfter(seconds(Option(IPPROTO_TCP, TCP_KEEPIDLE, 7200)) +
              seconds(Option(IPPROTO_TCP, TCP_KEEPINTVL, 75)) *
                  Option(IPPROTO_TCP, TCP_KEEPCNT, 9));
}

void TcpSocket::OnHeal() {
  if (std::exchange(retransmitting_, false)) TransmitAt(network_.ArrivalTime());
}

// Times the connection out, unless the partition has healed by then.
void TcpSocket::GiveUpAfter(Duration silence) {
  if (const int own = Option(IPPROTO_TCP, TCP_USER_TIMEOUT); own > 0) {
    silence = std::chrono::milliseconds(own);
  }
  const TimePoint start = network_.scheduler().now();
  network_.scheduler().Schedule(start + silence, [this, start] {
    const auto since = network_.PartitionedSince(host_, remote_host_);
    if (since && *since <= start && state_ != kBroken) MarkBroken(ETIMEDOUT);
  });
}

}  // namespace pinwheel::internal::sim
