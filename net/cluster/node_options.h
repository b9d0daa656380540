// Where a node listens, and whom it trusts.

#ifndef PINWHEEL_NET_CLUSTER_NODE_OPTIONS_H_
#define PINWHEEL_NET_CLUSTER_NODE_OPTIONS_H_

#include <chrono>
#include <optional>
#include <string>

#include "pinwheel/loop/clock.h"
#include "pinwheel/net/tls/tls.h"

namespace pinwheel {

// Mutual TLS. Any peer that has a certificate from this authority is trusted as
// a node.
struct NodeTls {
  std::string ca_file = {};
  // The node presents this both when it accepts a link and when it dials one.
  TlsIdentity identity = {};
  // A name that every node's certificate contains. If it is empty, each
  // certificate must contain the host of its node's address.
  std::string server_name = {};
};

struct NodeOptions {
  // Nodes talk only within their cluster. Letters, digits, '-', '_' and '.'.
  std::string cluster = "default";
  // As for ListeningSocket::Bind.
  std::string listen = "127.0.0.1:0";
  // The address at which other nodes reach this one, if that is not `listen`.
  std::string advertise = {};
  // Without TLS, a node listens and connects only on loopback.
  std::optional<NodeTls> tls = {};
  // Allows other addresses without TLS. Anyone who can reach the port can then
  // use the actors.
  bool allow_plain_text = false;
  // A link is given up when its peer has been silent for this long.
  Duration silence_timeout = std::chrono::seconds(10);
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_CLUSTER_NODE_OPTIONS_H_
