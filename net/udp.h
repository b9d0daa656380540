// A UDP socket on a loop. It needs no actor; see also udp_actor.h.
//
//   void OnDatagram(std::string_view bytes,
//                   const SocketAddress& from) override {
//     socket_.Send(bytes, from).IgnoreError();
//   }
//   UdpSocket socket_{loop, *this};
//   absl::Status bound = socket_.Bind("127.0.0.1:5353");
//
// One system call receives or sends many datagrams. Those to send are gathered,
// and leave once per iteration.

#ifndef PINWHEEL_NET_UDP_H_
#define PINWHEEL_NET_UDP_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "pinwheel/loop/channel.h"

namespace pinwheel {

struct UdpOptions {
  // The kernel's buffer sizes. Zero keeps the system's default.
  int send_buffer = 0;
  int receive_buffer = 0;
  // Lets several sockets share the port (SO_REUSEPORT).
  bool reuse_port = false;
  bool broadcast = false;
  // Send refuses a datagram while the queue takes up this many bytes.
  size_t max_unsent = size_t{4} << 20;
};

class DatagramHandler {
 public:
  // Called straight from the loop, and may destroy the socket. `bytes` is valid
  // during the call.
  virtual void OnDatagram(std::string_view bytes,
                          const SocketAddress& from) = 0;

 protected:
  ~DatagramHandler() = default;
};

// It belongs to its loop's thread.
class UdpSocket final : IoHandler {
 public:
  UdpSocket(EventLoop& loop, DatagramHandler& handler)
      : channel_(loop, *this), handler_(handler) {}
  // Sends as many of the queued datagrams as the kernel accepts without
  // blocking.
  ~UdpSocket();

  // `address` is numeric, "localhost:53", or ":53" for every interface over
  // both IPv4 and IPv6. Port 0 picks a free one.
  absl::Status Bind(std::string_view address, const UdpOptions& options = {});

  // Queues a datagram, or fails if it is too long or the queue is full. One
  // that the system then refuses is logged and counted in send_failures().
  absl::Status Send(std::string_view bytes, const SocketAddress& to);

  // While reading is paused, the kernel keeps the datagrams that fit in its
  // buffer and drops the rest.
  void PauseReading() { paused_ = true; }
  void ResumeReading();

  const SocketAddress& address() const { return address_; }
  uint64_t send_failures() const { return send_failures_; }

 private:
  struct HeldDatagram {
    std::string bytes;
    SocketAddress from;
  };
  struct QueuedDatagram {
    size_t offset;
    size_t size;
    SocketAddress to;
  };

  void OnReadable() override;
  void OnResume() override;
  void OnWritable() override { Flush(); }
  void OnFlush() override { Flush(); }
  void OnAborted(const absl::Status& cause) override;

  absl::Status Open(const SocketAddress& address, const UdpOptions& options);
  void Flush();
  void UpdateInterest();

  Channel channel_;
  DatagramHandler& handler_;
  SocketAddress address_;
  // Code that calls the handler holds a weak_ptr to this, to find out whether
  // the handler has destroyed the socket.
  std::shared_ptr<void> alive_token_ = std::make_shared<char>();

  bool paused_ = false;
  // Datagrams that had already been received when the handler paused reading.
  std::deque<HeldDatagram> held_;

  std::string unsent_bytes_;
  std::vector<QueuedDatagram> unsent_;
  bool blocked_ = false;
  size_t max_unsent_ = 0;
  uint64_t send_failures_ = 0;
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_UDP_H_
