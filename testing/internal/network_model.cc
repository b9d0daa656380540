#include "pinwheel/testing/internal/network_model.h"

#include <netinet/in.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>

#include "absl/strings/str_cat.h"

namespace pinwheel::internal::sim {
namespace {

// Far above any real descriptor, so that a stray system call merely fails.
constexpr int kFirstDescriptor = 1 << 30;
constexpr uint32_t kFirstEphemeralPort = 32768;
constexpr uint32_t kEphemeralPorts = 28232;

bool IsWildcard(const std::string& ip) { return ip == "0.0.0.0" || ip == "::"; }
bool IsLoopback(const std::string& ip) {
  return ip.starts_with("127.") || ip == "::1";
}

// Whether a socket that is bound to `bound` receives what is sent to `address`.
// Ports are not compared.
bool Covers(const TcpSocket& socket, const SocketAddress& bound,
            const SocketAddress& address) {
  if (bound.host() == address.host()) return true;
  if (!IsWildcard(bound.host())) return false;
  return bound.family() == address.family() ||
         (bound.family() == AF_INET6 &&
          socket.Option(IPPROTO_IPV6, IPV6_V6ONLY) == 0);
}

bool SharesPort(const TcpSocket& socket) {
  return socket.Option(SOL_SOCKET, SO_REUSEPORT) != 0;
}

}  // namespace

void NetworkModel::SetOptions(const NetworkOptions& options) {
  if (options.min_delay < Duration::zero() ||
      options.max_delay < options.min_delay) {
    throw std::invalid_argument(
        "NetworkOptions needs 0 <= min_delay <= max_delay");
  }
  for (const double chance :
       {options.split_read_chance, options.short_write_chance,
        options.reset_chance, options.refuse_chance}) {
    if (!(chance >= 0 && chance <= 1)) {
      throw std::invalid_argument(
          "each chance in NetworkOptions must be from 0 to 1");
    }
  }
  if (options.buffer_bytes == 0) {
    throw std::invalid_argument("NetworkOptions::buffer_bytes is zero");
  }
  options_ = options;
}

int NetworkModel::AddHost(std::string name) {
  const int number = static_cast<int>(hosts_.size()) + 1;
  hosts_.push_back(
      {.name = std::move(name),
       .ip = absl::StrCat("10.", number >> 16, ".", (number >> 8) % 256, ".",
                          number % 256)});
  return number - 1;
}

void NetworkModel::Record(int host, const std::string& text) {
  scheduler_.Record(absl::StrCat(name(host), ": ", text));
}

TcpSocket& NetworkModel::NewSocket(int host, int family) {
  const int fd = kFirstDescriptor + static_cast<int>(sockets_.size());
  return sockets_.emplace_back(*this, fd, host, family);
}

TcpSocket* NetworkModel::Find(int host, int fd) {
  if (fd < kFirstDescriptor) return nullptr;
  const size_t index = fd - kFirstDescriptor;
  if (index >= sockets_.size()) return nullptr;
  TcpSocket& socket = sockets_[index];
  return socket.open() && socket.host() == host ? &socket : nullptr;
}

std::vector<TcpSocket*> NetworkModel::OpenSockets(int host) {
  std::vector<TcpSocket*> open;
  for (TcpSocket& socket : sockets_) {
    if (socket.open() && socket.host() == host) open.push_back(&socket);
  }
  return open;
}

int NetworkModel::Bind(TcpSocket& socket, const SocketAddress& address,
                       SocketAddress& bound) {
  const int host = socket.host();
  if (Route(host, address) != host) return -EADDRNOTAVAIL;
  const uint16_t port = address.port() != 0 ? address.port() : PickPort(host);
  for (auto [it, end] = hosts_[host].bound.equal_range(port); it != end; ++it) {
    const TcpSocket& other = *it->second;
    if (SharesPort(socket) && SharesPort(other)) continue;
    if (Covers(other, other.local(), address) ||
        Covers(socket, address, other.local())) {
      return -EADDRINUSE;
    }
  }
  bound = *SocketAddress::FromIp(address.host(), port);
  hosts_[host].bound.emplace(port, &socket);
  return 0;
}

void NetworkModel::Unbind(TcpSocket& socket) {
  std::erase_if(hosts_[socket.host()].bound,
                [&](const auto& entry) { return entry.second == &socket; });
}

uint16_t NetworkModel::PickPort(int host) {
  uint16_t port = 0;
  for (uint32_t tries = 0; tries < kEphemeralPorts; ++tries) {
    port =
        kFirstEphemeralPort + (hosts_[host].ports_picked++ % kEphemeralPorts);
    if (!hosts_[host].bound.contains(port)) break;
  }
  return port;
}

TcpSocket* NetworkModel::FindListener(int host, const SocketAddress& address) {
  std::vector<TcpSocket*> found;
  for (auto [it, end] = hosts_[host].bound.equal_range(address.port());
       it != end; ++it) {
    TcpSocket& socket = *it->second;
    if (socket.listening() && Covers(socket, socket.local(), address)) {
      found.push_back(&socket);
    }
  }
  return found.empty() ? nullptr : found[rng().Below(found.size())];
}

int NetworkModel::Route(int from, const SocketAddress& address) const {
  const std::string ip = address.host();
  if (IsLoopback(ip) || IsWildcard(ip)) return from;
  const auto found = std::ranges::find(hosts_, ip, &HostState::ip);
  return found == hosts_.end() ? -1 : static_cast<int>(found - hosts_.begin());
}

SocketAddress NetworkModel::SourceAddress(int host, const SocketAddress& remote,
                                          uint16_t port) {
  if (port == 0) port = PickPort(host);
  if (remote.family() == AF_INET6) return *SocketAddress::FromIp("::1", port);
  if (IsLoopback(remote.host())) return SocketAddress::Loopback(port);
  return *SocketAddress::FromIp(ip(host), port);
}

TimePoint NetworkModel::ArrivalTime() {
  return Later(scheduler_.now(),
               rng().Between(options_.min_delay, options_.max_delay));
}

void NetworkModel::Partition(int host, int other) {
  if (partitions_.emplace(std::minmax(host, other), scheduler_.now()).second) {
    ApplyToConnections(host, other, "cut off from ", &TcpSocket::OnPartition);
  }
}

void NetworkModel::Heal(int host, int other) {
  if (partitions_.erase(std::minmax(host, other)) != 0) {
    ApplyToConnections(host, other, "joined again to ", &TcpSocket::OnHeal);
  }
}

void NetworkModel::Reset(int host, int other) {
  ApplyToConnections(host, other, "loses its connections with ",
                     &TcpSocket::InjectReset);
}

void NetworkModel::ApplyToConnections(int host, int other, const char* what,
                                      void (TcpSocket::*effect)()) {
  Record(host, what + name(other));
  for (TcpSocket& socket : sockets_) {
    if (socket.IsBetween(host, other)) (socket.*effect)();
  }
}

std::optional<TimePoint> NetworkModel::PartitionedSince(int host,
                                                        int other) const {
  const auto found = partitions_.find(std::minmax(host, other));
  if (found == partitions_.end()) return std::nullopt;
  return found->second;
}

}  // namespace pinwheel::internal::sim
