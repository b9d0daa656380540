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
  // Null for plain bytes.
  TransportFactory transport = {};

  // A stream is behind from when its unsent output passes the high mark until
  // that has fallen to the low mark.
  size_t high_water = size_t{256} << 10;
  size_t low_water = size_t{64} << 10;
  // A write that finds this much unsent output aborts the connection.
  size_t max_unsent = size_t{64} << 20;
  // So does this much input of which the handler takes nothing.
  size_t max_unread = size_t{128} << 20;
  // Whether no input is delivered while the stream is behind. By default
  // that holds for accepted connections alone, since two peers that both did so
  // could wait for each other for ever.
  std::optional<bool> pause_when_behind = {};
  // Meanwhile, how much input is still taken off the socket and kept. It serves
  // clients that send a long pipeline before they read anything.
  size_t read_ahead = 0;

  // No byte has moved either way.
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
