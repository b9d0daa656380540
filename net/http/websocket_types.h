// A WebSocket's messages and options. websocket.h shows their use.

#ifndef PINWHEEL_NET_HTTP_WEBSOCKET_TYPES_H_
#define PINWHEEL_NET_HTTP_WEBSOCKET_TYPES_H_

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

#include "pinwheel/loop/clock.h"

namespace pinwheel {

struct WebSocketMessage {
  std::string data;
  bool binary = false;
};

struct WebSocketOptions {
  // A larger message closes the connection with the code 1009.
  size_t max_message_bytes = size_t{16} << 20;
  // A peer that is silent for this long gets a ping, and is dropped if it stays
  // silent for as long again. kForever turns that off.
  Duration ping_interval = std::chrono::seconds(30);
  // How long Close waits for the peer's answer.
  Duration close_timeout = std::chrono::seconds(5);
  // Subprotocols, the preferred first.
  std::vector<std::string> protocols = {};
  // A server always accepts requests from pages on its own host, and requests
  // with no Origin header, which do not come from a browser. This lists further
  // origins to accept, such as "https://example.org", or "*" for all.
  std::vector<std::string> allowed_origins = {};
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_HTTP_WEBSOCKET_TYPES_H_
