// The limits and timeouts of one connection. kForever turns a timeout off.

#ifndef PINWHEEL_NET_STREAM_OPTIONS_H_
#define PINWHEEL_NET_STREAM_OPTIONS_H_

#include <chrono>
#include <cstddef>
#include <optional>

#include "pinwheel/loop/clock.h"
#include "pinwheel/net/transport.h"

namespace pinwheel {

struct StreamOptions {
  // Null means that bytes go to the socket unchanged.
  TransportFactory transport = {};

  // A stream is "behind" from when its unsent output exceeds `high_water` bytes
  // until that has fallen to `low_water`.
  size_t high_water = size_t{256} << 10;
  size_t low_water = size_t{64} << 10;
  // A write that finds this much unsent output aborts the connection.
  size_t max_unsent = size_t{64} << 20;
  // The connection is also aborted if more input arrives while this much is
  // buffered and unconsumed.
  size_t max_unread = size_t{128} << 20;
  // Whether to stop delivering input while the stream is behind. By default
  // only accepted connections do so, because two peers that both did could wait
  // for each other for ever.
  std::optional<bool> pause_when_behind = {};
  // How much input is still read from the socket and buffered during such a
  // pause. This is for clients that send a long pipeline of requests before
  // they read any reply.
  size_t read_ahead = 0;

  // Each timeout closes the stream with kDeadlineExceeded when its condition
  // has lasted that long. For this one, no byte has been sent or received.
  Duration idle_timeout = kForever;
  // No byte has arrived, although reading is not paused.
  Duration read_timeout = kForever;
  // The socket has taken none of the waiting output.
  Duration write_timeout = kForever;
  // The transport's handshake has not finished.
  Duration handshake_timeout = std::chrono::seconds(10);
  // After Close, the peer has taken none of the remaining output.
  Duration close_timeout = std::chrono::seconds(30);
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_STREAM_OPTIONS_H_
