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
#include "pinwheel/net/cluster/internal/marshal.h"
#include "pinwheel/net/cluster/node_options.h"

namespace pinwheel::internal::inline cluster {

class ConnectionManager;

// An actor in one run of one node.
struct Location {
  static absl::StatusOr<Location> Parse(std::string_view text);
  std::string ToString() const;

  std::string address;
  uint64_t incarnation = 0;
  ActorId actor = 0;
};

// A message for a keyed actor, on its way to be admitted. If it is dropped
// first, its sender is told to try again.
class KeyedMail {
 public:
  KeyedMail(const WireFrame& frame, size_t kind_size, const Intake& intake,
            ReplyTo reply_to);
  KeyedMail(KeyedMail&&) = default;
  ~KeyedMail();

  // The answer to one that is dropped.
  static absl::Status Refusal();
  static bool IsRefusal(const absl::Status& status);

  void DeliverTo(ActorId shard);

  std::string kind;
  std::string key;
  uint64_t lease;
  uint64_t token;

 private:
  std::string body_;
  const Intake* intake_;
  ReplyDuty duty_;
};

// A kind of keyed actor that this node hosts.
struct KeyedEntrance {
  Recipient<KeyedMail> host;
  Intakes intakes;
};

// The links from one loop of one peer. Only the newest may deliver, so that
// what is left in an old one cannot arrive after what was sent later.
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
  struct LoopEntry {
    EventLoop* loop = nullptr;
    AnyRef ref;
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

  SharedMap<ActorId, Intakes> exports;
  SharedMap<std::string, AnyRef> names;
  // What each stand-in for a remote actor stands for.
  SharedMap<ActorId, Location> proxies;
  SharedMap<std::string, KeyedEntrance> kinds;
  SharedMap<std::string, std::weak_ptr<LinkSequence>> sequences;
};

// For the name of a cluster or of a kind, which becomes part of a store's key.
absl::Status CheckSimpleName(const char* what, std::string_view name);

// Counts and logs a one-way message that will reach no actor.
void ReportLost(std::string_view type, const absl::Status& reason);

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_NODE_STATE_H_
