// The network that simulated sockets share: hosts, addresses, ports and
// partitions. Tests control it through SimulatedNetwork (testing/network.h).

#ifndef PINWHEEL_TESTING_INTERNAL_NETWORK_MODEL_H_
#define PINWHEEL_TESTING_INTERNAL_NETWORK_MODEL_H_

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pinwheel/loop/socket_address.h"
#include "pinwheel/testing/internal/scheduler.h"
#include "pinwheel/testing/internal/tcp_socket.h"
#include "pinwheel/testing/options.h"

namespace pinwheel::internal::sim {

// Hosts are identified by the index that AddHost returns.
class NetworkModel {
 public:
  explicit NetworkModel(Scheduler& scheduler) : scheduler_(scheduler) {}

  Scheduler& scheduler() const { return scheduler_; }
  Rng& rng() const { return scheduler_.rng(); }
  const NetworkOptions& options() const { return options_; }
  // Throws std::invalid_argument if an option is out of range.
  void SetOptions(const NetworkOptions& options);

  int AddHost(std::string name);
  const std::string& name(int host) const { return hosts_[host].name; }
  const std::string& ip(int host) const { return hosts_[host].ip; }
  void Record(int host, const std::string& text);

  // A socket lasts as long as the simulation, and its number is never reused.
  TcpSocket& NewSocket(int host, int family);
  // Null unless a program on that host holds the descriptor.
  TcpSocket* Find(int host, int fd);
  std::vector<TcpSocket*> OpenSockets(int host);

  // Reserves a port for the socket, and stores the resulting address in
  // `bound`. Returns zero or a negated errno.
  int Bind(TcpSocket& socket, const SocketAddress& address,
           SocketAddress& bound);
  void Unbind(TcpSocket& socket);
  TcpSocket* FindListener(int host, const SocketAddress& address);
  // Returns the host that `address` refers to when host `from` uses it, or -1.
  int Route(int from, const SocketAddress& address) const;
  // The local end of a connection to `remote`. Port zero picks one.
  SocketAddress SourceAddress(int host, const SocketAddress& remote,
                              uint16_t port);

  // When a packet that leaves now would arrive.
  TimePoint ArrivalTime();

  void Partition(int host, int other);
  void Heal(int host, int other);
  void Reset(int host, int other);
  std::optional<TimePoint> PartitionedSince(int host, int other) const;

 private:
  struct HostState {
    std::string name;
    std::string ip;
    std::multimap<uint16_t, TcpSocket*> bound;
    uint32_t ports_picked = 0;
  };

  uint16_t PickPort(int host);
  void ApplyToConnections(int host, int other, const char* what,
                          void (TcpSocket::*effect)());

  Scheduler& scheduler_;
  NetworkOptions options_;
  std::deque<HostState> hosts_;
  std::deque<TcpSocket> sockets_;
  std::map<std::pair<int, int>, TimePoint>
      // When each current partition began, by pair of hosts, the lower index
      // first.
      partitions_;
};

}  // namespace pinwheel::internal::sim

#endif  // PINWHEEL_TESTING_INTERNAL_NETWORK_MODEL_H_
