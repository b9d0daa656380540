// A node's actor on one loop. It owns that loop's links, and is the parent of
// its proxies. The one on loop 0 also accepts links, and forgets the exports of
// actors that have stopped.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_CONNECTION_MANAGER_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_CONNECTION_MANAGER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "pinwheel/actors/actor.h"
#include "pinwheel/net/acceptor.h"
#include "pinwheel/net/cluster/internal/outbound.h"
#include "pinwheel/net/cluster/internal/proxy.h"

namespace pinwheel::internal::inline cluster {

// Spawns the proxy for one protocol. Its address also identifies that protocol.
using ProxyMaker = AnyRef (*)(ConnectionManager&, ProxyTarget);

struct FindRemote {
  using Reply = AnyRef;
  std::string address;
  std::string name;
  ProxyMaker make;
};
struct ImportRemote {
  using Reply = AnyRef;
  Location location;
  ProxyMaker make;
};
// Once the actor stops, erases `name`, or with no name its export.
struct ForgetAtDeath {
  AnyRef actor;
  std::optional<std::string> name;
};

struct ConnectionManagerProtocol
    : Protocol<FindRemote, ImportRemote, ForgetAtDeath> {};

class ConnectionManager final : public Actor<ConnectionManagerProtocol> {
 public:
  ConnectionManager(std::shared_ptr<NodeState> node, int loop_number,
                    std::optional<ListeningSocket> socket);
  ~ConnectionManager();

  void On(FindRemote find, Responder<AnyRef> responder);
  AnyRef On(const ImportRemote& import);
  void On(ForgetAtDeath forget);
  void OnDrain() { acceptor_.reset(); }

  // The link that is open or opening, or else a new one.
  std::shared_ptr<Outbound> LinkTo(const std::string& address);

  template <typename P>
  static AnyRef MakeProxy(ConnectionManager& manager, ProxyTarget target) {
    if constexpr (RequirePortable(typename P::Messages())) {
      const SpawnOptions options = {.name = target.location.address};
      return manager.Spawn<Proxy<P>>(options, std::move(target));
    }
    return {};
  }

 private:
  const std::shared_ptr<NodeState> node_;
  const int loop_number_;
  std::optional<Acceptor> acceptor_;
  std::map<std::string, std::shared_ptr<Outbound>> links_;
  uint64_t links_made_ = 0;
  struct Import {
    AnyRef proxy;
    std::shared_ptr<Outbound> link;
  };
  std::map<std::pair<std::string, uintptr_t>, Import> imports_;
};

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_CONNECTION_MANAGER_H_
