// The interface between a loop and the operating system: the clock, randomness,
// the selector and the socket calls. The base class uses the real system. A
// test can override the clock, and the simulator overrides everything.
//
//   struct FixedClock : pinwheel::Platform {
//     TimePoint Now() override { return now; }
//     TimePoint now;
//   };

#ifndef PINWHEEL_LOOP_PLATFORM_H_
#define PINWHEEL_LOOP_PLATFORM_H_

#include <sys/types.h>
#include <sys/uio.h>

#include <cstdint>
#include <memory>
#include <span>

#include "absl/functional/any_invocable.h"
#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/socket_address.h"
#include "pinwheel/mailbox/inbox.h"

namespace pinwheel {

// What a descriptor is ready for, or is being watched for. kHangup stands for
// an error too, and is reported whether or not it was asked for.
inline constexpr uint8_t kReadable = 1;
inline constexpr uint8_t kWritable = 2;
inline constexpr uint8_t kHangup = 4;

// One loop's view of which descriptors are ready. It is level-triggered. Only
// Wake may be called from another thread.
class Selector : public mailbox::Waker {
 public:
  struct Event {
    uint64_t attachment;
    unsigned events;
  };

  virtual ~Selector() = default;

  // These two return zero or a negated errno.
  virtual int Add(int fd, unsigned interest, uint64_t attachment) = 0;
  virtual int Modify(int fd, unsigned interest, uint64_t attachment) = 0;
  virtual void Remove(int fd) = 0;

  // Waits up to `timeout` for an event or a Wake. The result is valid until the
  // next call.
  virtual std::span<const Event> Poll(Duration timeout) = 0;
};

// One datagram of a batch, and where it comes from or goes to.
struct DatagramSlot {
  std::span<char> bytes;
  SocketAddress peer;
};

// Shared by any number of loops, so it is called from many threads.
class Platform {
 public:
  static Platform& System();

  virtual ~Platform() = default;

  virtual TimePoint Now();
  virtual uint64_t RandomSeed();
  // Throws std::system_error if the process is out of descriptors.
  virtual std::unique_ptr<Selector> NewSelector();
  // Called with each job of a BlockingPool, on the loop that awaits the job.
  // The default returns false, and the pool's threads run it. An override may
  // instead move from `job`, return true, and call it exactly once at a time of
  // its choosing. `in_order` is true if the pool has one thread, and such jobs
  // must run in the order in which they were taken.
  virtual bool TakeBlockingJob(absl::AnyInvocable<void()>& job, bool in_order);

  // Each call below is the system call of that name, except that it returns a
  // negated errno on failure. Sockets are non-blocking and closed on exec, and
  // writing never raises SIGPIPE.
  virtual int Socket(int family, int type);
  virtual int Bind(int fd, const SocketAddress& address);
  virtual int Listen(int fd, int backlog);
  virtual int Accept(int fd);
  virtual int Connect(int fd, const SocketAddress& address);
  virtual ssize_t Read(int fd, std::span<char> buffer);
  virtual ssize_t Write(int fd, std::span<const iovec> pieces);
  // These are recvmmsg and sendmmsg, and return the number of datagrams
  // transferred. Receiving shrinks each slot's `bytes` to its datagram's size.
  virtual int ReceiveDatagrams(int fd, std::span<DatagramSlot> slots);
  virtual int SendDatagrams(int fd, std::span<const DatagramSlot> slots);
  virtual int Shutdown(int fd, int how);
  virtual int Close(int fd);
  virtual int SetOption(int fd, int level, int name, const void* value,
                        socklen_t size);
  // Takes the socket's pending error (SO_ERROR), negated.
  virtual int TakeError(int fd);
  // How much of what was written the peer has not acknowledged (SIOCOUTQ).
  virtual int UnacknowledgedBytes(int fd);
  // These two give an address of family AF_UNSPEC on failure.
  virtual SocketAddress LocalAddress(int fd);
  virtual SocketAddress PeerAddress(int fd);
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_PLATFORM_H_
