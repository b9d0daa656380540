// What the loops of one node share: its settings, and the tables of the actors
// that other nodes may reach.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_NODE_STATE_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_NODE_STATE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pinwheel/actors/ref.h"
#include "pinwheel/net/cluster/internal/endpoint.h"
#include "pinwheel/net/cluster/node_options.h"

namespace pinwheel::internal::inline cluster {

class ConnectionManager;
struct ConnectionManagerProtocol;

// An actor in one run of one node.
struct Location {
  static absl::StatusOr<Location> Parse(std::string_view text);
  std::string ToString() const;

  std::string address;
  uint64_t incarnation = 0;
  uint64_t actor = 0;  // As AnyRef::id gives it there.
};

// The links that one loop of one peer has opened, one after another. Only the
// newest may deliver, so that what is left in an old link cannot arrive after
// what was sent later.
struct LinkSequence {
  std::mutex mutex;
  uint64_t newest = 0;
};

// A map that any thread may use.
template <typename Key, typename Value>
class SharedMap {
 public:
  using Map = std::map<Key, Value, std::less<>>;

  template <typename F>
  auto With(F use) {
    const std::lock_guard lock(mutex_);
    return use(map_);
  }
  template <typename K>
  std::optional<Value> Find(const K& key) {
    return With([&](Map& map) {
      const auto found = map.find(key);
      return found == map.end() ? std::nullopt : std::optional(found->second);
    });
  }
  // Returns false, and changes nothing, if the key is there.
  bool Add(Key key, Value value) {
    return With([&](Map& map) {
      return map.try_emplace(std::move(key), std::move(value)).second;
    });
  }
  void Erase(const Key& key) {
    With([&](Map& map) { map.erase(key); });
  }

 private:
  std::mutex mutex_;
  Map map_;
};

struct NodeState {
  // The node's ConnectionManager on one loop.
  struct LoopEntry {
    EventLoop* loop = nullptr;
    Ref<ConnectionManagerProtocol> ref;
    // Belongs to that loop. Null unless the actor is running.
    ConnectionManager* manager = nullptr;
  };

  // The calling thread's, or null if that is none of the node's loops.
  LoopEntry* CurrentLoop();

  // These do not change once the node has started.
  NodeOptions options;
  uint64_t incarnation = 0;
  std::optional<TlsContext> server_tls;
  std::optional<TlsContext> client_tls;
  std::vector<LoopEntry> loops;

  // The actors that other nodes may send to, by AnyRef::id.
  SharedMap<uint64_t, std::shared_ptr<const Endpoint>> exports;
  SharedMap<std::string, AnyRef> names;
  // The remote actor behind each proxy, by AnyRef::id.
  SharedMap<uint64_t, Location> proxies;
  // The kinds of keyed actor that this node hosts.
  SharedMap<std::string, std::shared_ptr<const Endpoint>> kinds;
  SharedMap<std::string, std::weak_ptr<LinkSequence>> sequences;
};

// For the name of a cluster or of a kind, which becomes part of a store's key.
absl::Status CheckSimpleName(const char* what, std::string_view name);

// Counts and logs a one-way message that will reach no actor.
void ReportLost(std::string_view type, const absl::Status& reason);

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_NODE_STATE_H_
