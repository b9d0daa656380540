// One simulated TCP socket. Its calls return the same results, and it reports
// the same readiness, as a Linux socket.
//
// A packet waits in the sender's queue until its delay has passed, no partition
// separates the hosts, and the peer's receive buffer has space. There are no
// acknowledgement packets: data counts as acknowledged once it is delivered.

#ifndef PINWHEEL_TESTING_INTERNAL_TCP_SOCKET_H_
#define PINWHEEL_TESTING_INTERNAL_TCP_SOCKET_H_

#include <sys/types.h>
#include <sys/uio.h>

#include <cstdint>
#include <list>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/socket_address.h"

namespace pinwheel::internal::sim {

class NetworkModel;

class TcpSocket {
 public:
  TcpSocket(NetworkModel& network, int fd, int host, int family)
      : network_(network), fd_(fd), host_(host), family_(family) {}

  // These implement the Platform methods of the same names.
  int Bind(const SocketAddress& address);
  int Listen(int backlog);
  int Accept();
  int Connect(const SocketAddress& address);
  ssize_t Read(std::span<char> buffer);
  ssize_t Write(std::span<const iovec> pieces);
  int Shutdown(int how);
  int Close();
  int SetOption(int level, int name, int value);
  int TakeError() { return -std::exchange(error_, 0); }
  int UnacknowledgedBytes() const { return static_cast<int>(unsent_); }
  const SocketAddress& local() const { return local_; }
  SocketAddress peer() const;

  int fd() const { return fd_; }
  int host() const { return host_; }
  // Whether a program holds its descriptor.
  bool open() const { return open_; }
  void MarkOpen() { open_ = true; }
  bool listening() const { return state_ == kListening; }
  int Option(int level, int name, int otherwise = 0) const;
  std::string Describe() const;

  // Returns a set of kReadable, kWritable and kHangup. Whenever the socket may
  // have become ready for more, it inserts its descriptor into the `watcher`
  // set, if it has one.
  unsigned Readiness() const;
  void set_watcher(std::set<int>* watcher) { watcher_ = watcher; }

  // NetworkModel uses these to apply a fault to the connections between two
  // hosts.
  bool IsBetween(int host, int other) const;
  void OnPartition();
  void OnHeal();
  void InjectReset();

 private:
  enum State : uint8_t { kNew, kListening, kConnecting, kConnected, kBroken };
  enum Kind : uint8_t { kSyn, kSynAck, kData, kFin, kReset };
  struct Packet {
    Kind kind;
    TimePoint due;
    std::string bytes;
  };

  void Send(Kind kind, std::string bytes = {});
  void TransmitAt(TimePoint time);
  void Transmit();
  void DeliverSyn();
  void Receive(Kind kind, std::string_view bytes);

  void Abort();
  void MarkBroken(int error);
  void GiveUpAfter(Duration silence);
  void Notify();

  size_t BufferSize(int option) const;
  size_t unread() const { return input_.size() - read_; }
  size_t Shorten(size_t size, double chance);

  NetworkModel& network_;
  const int fd_;
  const int host_;
  const int family_;
  State state_ = kNew;
  bool open_ = false;
  bool closed_ = false;
  int error_ = 0;
  std::map<std::pair<int, int>, int> options_;
  std::set<int>* watcher_ = nullptr;

  SocketAddress local_;
  SocketAddress remote_;
  int remote_host_ = -1;
  TcpSocket* peer_ = nullptr;

  size_t backlog_ = 0;
  std::list<TcpSocket*> unaccepted_;

  std::list<Packet> output_;
  size_t unsent_ = 0;
  bool output_ended_ = false;
  bool retransmitting_ = false;

  std::string input_;
  size_t read_ = 0;
  bool input_ended_ = false;
};

}  // namespace pinwheel::internal::sim

#endif  // PINWHEEL_TESTING_INTERNAL_TCP_SOCKET_H_
