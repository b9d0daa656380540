// Where a node listens, and whom it trusts.

#ifndef PINWHEEL_NET_CLUSTER_NODE_OPTIONS_H_
#define PINWHEEL_NET_CLUSTER_NODE_OPTIONS_H_

#include <chrono>
#include <optional>
#include <string>

#include "pinwheel/loop/clock.h"
#include "pinwheel/net/tls/tls.h"

namespace pinwheel {

// Mutual TLS. Whoever has a certificate from the authority is a node.
struct NodeTls {
  std::string ca_file = {};
  // It serves for both ends of a link.
  TlsIdentity identity = {};
  // A name that all the nodes' certificates hold. Without one, each must hold
  // the host of its node's address.
  std::string server_name = {};
};

struct NodeOptions {
  // Nodes talk only within their cluster. Letters, digits, '-', '_' and '.'.
  std::string cluster = "default";
  // As for ListeningSocket::Bind.
  std::string listen = "127.0.0.1:0";
  // The address at which other nodes reach this one, if that is not `listen`.
  std::string advertise = {};
  // Without it, a node listens and connects on loopback alone.
  std::optional<NodeTls> tls = {};
  // Lifts that rule: anyone who can reach the port can then use the actors.
  bool allow_plain_text = false;
  // A link is given up when its peer has been silent for this long.
  Duration silence_timeout = std::chrono::seconds(10);
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_CLUSTER_NODE_OPTIONS_H_
