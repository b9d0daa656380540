// How a Stream's bytes reach its socket. This class passes them through as they
// are. TLS derives from it, and calls these methods to move its own records.
//
//   options.transport = [](const Socket& socket) {
//     return std::make_unique<Scrambler>(socket);
//   };

#ifndef PINWHEEL_NET_TRANSPORT_H_
#define PINWHEEL_NET_TRANSPORT_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "absl/status/statusor.h"
#include "pinwheel/net/socket.h"

namespace pinwheel {

struct LoopStats;

// No method blocks. Any of them may ask to wait for either direction, and is
// called again when the socket is ready for it.
class Transport {
 public:
  enum Outcome : uint8_t {
    kDone,
    kNeedsRead,
    kNeedsWrite,
    kEnded,   // Read only: the peer has ended its output in good order.
    kFailed,  // See error().
  };
  // `bytes` is the number of bytes transferred. It can be non-zero with any
  // outcome.
  struct Result {
    Outcome outcome = kDone;
    size_t bytes = 0;
  };

  explicit Transport(const Socket& socket)
      : platform_(socket.descriptor.platform()), fd_(socket.descriptor.get()) {}
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  // Called until it is done, before any other method.
  virtual Result Handshake() { return {}; }

  // kDone means that there may be more input: the stream calls again, now or in
  // a later iteration, without waiting for the socket. So return kNeedsRead
  // only if the transport has no deliverable input buffered. In this base
  // class, a read that does not fill the buffer returns its bytes with
  // kNeedsRead.
  virtual Result Read(std::span<char> buffer);

  // kDone means that the bytes counted in the result have reached the socket.
  // After kNeedsRead or kNeedsWrite, the stream waits and then calls again with
  // the bytes that were not counted. By then they may be at another address and
  // be followed by more. If all were counted, `pieces` may be empty.
  virtual Result Write(std::span<const iovec> pieces);

  // Ends the output, once all of it has been written. Reading goes on.
  virtual Result Shutdown();

  const absl::Status& error() const { return error_; }

 protected:
  Result Fail(absl::Status error) {
    error_ = std::move(error);
    return {.outcome = kFailed};
  }

 private:
  friend class Stream;

  LoopStats* stats_ = nullptr;  // Set by the stream, before any other call.
  Platform& platform_;
  int fd_;
  absl::Status error_;
};

// Called for each connection, on that connection's loop.
using TransportFactory =
    std::function<absl::StatusOr<std::unique_ptr<Transport>>(const Socket&)>;

}  // namespace pinwheel

#endif  // PINWHEEL_NET_TRANSPORT_H_
