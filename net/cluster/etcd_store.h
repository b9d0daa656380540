// etcd 3.4 or later as a cluster's store, through its JSON gateway.
//
//   options.store = EtcdStore({
//       .endpoints = {"https://etcd-1:2379", "https://etcd-2:2379"},
//       .tls = {.ca_file = "etcd-ca.pem"}});
//
// All calls go to one endpoint until a call fails, and then to the next
// endpoint.

#ifndef PINWHEEL_NET_CLUSTER_ETCD_STORE_H_
#define PINWHEEL_NET_CLUSTER_ETCD_STORE_H_

#include <chrono>
#include <string>
#include <vector>

#include "pinwheel/net/cluster/store.h"
#include "pinwheel/net/tls/tls.h"

namespace pinwheel {

struct EtcdOptions {
  // Client URLs. With no scheme, loopback means http and any other host https.
  // With no port, it is 2379. An entry may be a list with commas.
  std::vector<std::string> endpoints = {"127.0.0.1:2379"};
  // For https. With a `ca_file`, loopback too defaults to https.
  TlsClientOptions tls = {};
  // Allows http beyond loopback.
  bool allow_plain_text = false;
  // The timeout of one request. Keep it under a third of the lease, so that a
  // node can switch away from an unresponsive endpoint before its lease
  // expires.
  Duration timeout = std::chrono::seconds(2);
};

StoreFactory EtcdStore(EtcdOptions options = {});

}  // namespace pinwheel

#endif  // PINWHEEL_NET_CLUSTER_ETCD_STORE_H_
