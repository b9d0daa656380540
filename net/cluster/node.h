// Connects a runtime to other processes. A ref to a remote actor is an ordinary
// Ref, whose protocol lists Protocol Buffers. One with a nested message named
// Reply is a request.
//
//   absl::StatusOr<Node> node = Node::Start(runtime, {.listen = address});
//   node->Publish("prices", runtime.Spawn<PriceList>());
//
//   // In another process:
//   absl::StatusOr<Ref<Prices>> prices =
//       co_await node->Lookup<Prices>(address, "prices");
//
// A remote ref dies with its actor, or with the link to that actor's node. Its
// asks then fail and its watchers hear. Stop and Drain end the ref alone.

#ifndef PINWHEEL_NET_CLUSTER_NODE_H_
#define PINWHEEL_NET_CLUSTER_NODE_H_

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "pinwheel/actors/ref.h"
#include "pinwheel/actors/runtime.h"
#include "pinwheel/net/cluster/internal/connection_manager.h"
#include "pinwheel/net/cluster/node_options.h"

namespace pinwheel {

// A handle. Copies share the node, and any thread may use one. The node itself
// runs until its runtime shuts down, and then its methods give errors.
class Node {
 public:
  // Start it before the actors that use it, so that it stops after them.
  static absl::StatusOr<Node> Start(Runtime& runtime, NodeOptions options = {});

  // Where other nodes reach this one.
  const std::string& address() const { return state_->options.advertise; }

  // Lets other nodes look the actor up, until it stops. It is kAlreadyExists if
  // another actor has the name.
  template <typename P>
  absl::Status Publish(std::string name, Ref<P> actor) const {
    return Publish(std::move(name), EndpointFor(actor));
  }

  // It is kNotFound if that node has no such name, and kUnavailable if the node
  // cannot be reached or refuses the link.
  template <typename P>
  Task<absl::StatusOr<Ref<P>>> Lookup(
      std::string address, std::string name,
      Duration timeout = kDefaultAskTimeout) const {
    return Await<P>(
        manager().Ask(Find<P>(std::move(address), std::move(name)), timeout));
  }
  // The same for `main` and tests. It is an error on a loop's thread.
  template <typename P>
  absl::StatusOr<Ref<P>> BlockingLookup(
      std::string address, std::string name,
      Duration timeout = kDefaultAskTimeout) const {
    return Typed<P>(manager().BlockingAsk(
        Find<P>(std::move(address), std::move(name)), timeout));
  }

  // Text that stands for a local or remote actor, to put in a message.
  template <typename P>
  std::string Export(Ref<P> actor) const {
    return Export(EndpointFor(actor));
  }
  // The ref for such a text. If its actor is gone, the ref soon dies. Call it
  // on one of the runtime's loops, or on a thread that may block.
  template <typename P>
  absl::StatusOr<Ref<P>> Import(std::string_view text) const {
    return Typed<P>(Import(text, &internal::ConnectionManager::MakeProxy<P>,
                           [](AnyRef actor) { return actor.As<P>().ok(); }));
  }

  // Reads the certificate files again, for links from now on.
  absl::Status ReloadTls() const;

 private:
  friend class Cluster;

  using SharedEndpoint = std::shared_ptr<const internal::Endpoint>;

  explicit Node(std::shared_ptr<internal::NodeState> state)
      : state_(std::move(state)) {}

  template <typename P>
  static SharedEndpoint EndpointFor(Ref<P> actor) {
    return std::make_shared<internal::ActorEndpoint<P>>(actor);
  }
  template <typename P>
  static internal::FindRemote Find(std::string address, std::string name) {
    return {std::move(address), std::move(name),
            &internal::ConnectionManager::MakeProxy<P>};
  }
  template <typename P>
  static absl::StatusOr<Ref<P>> Typed(const absl::StatusOr<AnyRef>& actor) {
    if (!actor.ok()) return actor.status();
    return actor->As<P>();
  }
  template <typename P>
  static Task<absl::StatusOr<Ref<P>>> Await(
      AskAwaiter<internal::FindRemote> ask) {
    co_return Typed<P>(co_await ask);
  }

  // That of the calling loop, or else of loop 0.
  Ref<internal::ConnectionManagerProtocol> manager() const;
  void Expose(const SharedEndpoint& endpoint) const;
  absl::Status Publish(std::string name, const SharedEndpoint& endpoint) const;
  std::string Export(const SharedEndpoint& endpoint) const;
  absl::StatusOr<AnyRef> Import(std::string_view text,
                                internal::ProxyMaker make,
                                bool (*has_protocol)(AnyRef)) const;

  std::shared_ptr<internal::NodeState> state_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_CLUSTER_NODE_H_
