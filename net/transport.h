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
  // `bytes` counts whatever the outcome is.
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

  // kDone means that there may be more: the stream calls again, now or in a
  // later iteration, without waiting for the socket. So kNeedsRead promises
  // that nothing which could be delivered is left inside the transport. Here,
  // a read that does not fill the buffer gives kNeedsRead with its bytes.
  virtual Result Read(std::span<char> buffer);

  // kDone means that the bytes counted have reached the socket. After a wait,
  // the call is repeated with the bytes that were not counted, which may have
  // moved, grown or, if all were counted, be none.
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
