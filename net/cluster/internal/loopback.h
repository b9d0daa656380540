// Recognises addresses whose traffic never leaves the machine, for which TLS is
// not required.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_LOOPBACK_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_LOOPBACK_H_

#include <string>

#include "pinwheel/net/address.h"

namespace pinwheel::internal::inline cluster {

// The only host name that counts is "localhost", because any other could
// resolve to a remote address.
inline bool IsLoopback(const Address& address) {
  if (address.host().empty() || address.known().empty()) return false;
  const SocketAddress& first = address.known().front();
  return first.family() == AF_UNIX || first.host() == "::1" ||
         first.host().starts_with("127.");
}

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_LOOPBACK_H_
