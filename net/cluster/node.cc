#include "pinwheel/net/cluster/node.h"

#include <chrono>
#include <optional>

#include "absl/strings/str_cat.h"
#include "pinwheel/net/cluster/internal/loopback.h"

namespace pinwheel {
namespace {

using internal::NodeState;

absl::Status Stopped() {
  return absl::UnavailableError("the node has stopped");
}

absl::Status SetUpTls(const NodeTls& tls, NodeState& node) {
  if (tls.ca_file.empty()) {
    return absl::InvalidArgumentError(
        "NodeTls::ca_file must name the cluster's authority");
  }
  const auto server = TlsContext::Server(
      {.identities = {tls.identity}, .client_ca_file = tls.ca_file});
  if (!server.ok()) return server.status();
  const auto client = TlsContext::Client({.ca_file = tls.ca_file,
                                          .identity = tls.identity,
                                          .server_name = tls.server_name});
  if (!client.ok()) return client.status();
  node.server_tls = *server;
  node.client_tls = *client;
  return absl::OkStatus();
}

bool IsWildcard(const Address& address) {
  return address.host().empty() || address.host() == "0.0.0.0" ||
         address.host() == "::";
}

absl::Status Check(const NodeOptions& options) {
  if (options.silence_timeout < std::chrono::milliseconds(100)) {
    return absl::InvalidArgumentError(
        "NodeOptions::silence_timeout must be at least 100 ms");
  }
  const absl::StatusOr<Address> listen = Address::Parse(options.listen);
  if (!listen.ok()) return listen.status();
  if (!options.tls && !options.allow_plain_text &&
      !internal::IsLoopback(*listen)) {
    return absl::FailedPreconditionError(
        absl::StrCat("to listen on ", options.listen,
                     ", beyond loopback, a node needs NodeOptions::tls, or "
                     "allow_plain_text"));
  }
  const absl::StatusOr<Address> advertise =
      options.advertise.empty() ? listen : Address::Parse(options.advertise);
  if (!advertise.ok()) return advertise.status();
  if (IsWildcard(*advertise)) {
    return absl::InvalidArgumentError(
        "a node that listens on every interface needs one host in "
        "NodeOptions::advertise");
  }
  return internal::CheckSimpleName("cluster", options.cluster);
}

}  // namespace

absl::StatusOr<Node> Node::Start(Runtime& runtime, NodeOptions options) {
  auto state = std::make_shared<NodeState>();
  absl::Status status = Check(options);
  if (status.ok() && options.tls) status = SetUpTls(*options.tls, *state);
  if (!status.ok()) return status;
  Platform& platform = runtime.loop(0).platform();
  auto socket = ListeningSocket::Bind(options.listen, {}, platform);
  if (!socket.ok()) return socket.status();
  options.advertise = options.advertise.empty()
                          ? socket->address().ToString()
                          : Address::Parse(options.advertise)->ToString();
  state->options = std::move(options);
  state->incarnation = platform.RandomSeed();
  state->loops.resize(runtime.loop_count());
  std::optional<ListeningSocket> listening = *std::move(socket);
  // Loop 0 comes last: no link is accepted before the others are there, and
  // none while they shut down.
  for (int loop = runtime.loop_count() - 1; loop >= 0; --loop) {
    state->loops[loop].loop = &runtime.loop(loop);
    state->loops[loop].ref = runtime.Spawn<internal::ConnectionManager>(
        SpawnOptions{.loop = loop, .daemon = true}, state, loop,
        loop == 0 ? std::exchange(listening, std::nullopt) : std::nullopt);
  }
  return Node(std::move(state));
}

Ref<internal::ConnectionManagerProtocol> Node::manager() const {
  const NodeState::LoopEntry* here = state_->CurrentLoop();
  return (here != nullptr ? *here : state_->loops[0]).ref;
}

void Node::Expose(const SharedEndpoint& endpoint) const {
  const AnyRef actor = endpoint->actor();
  if (state_->exports.Add(actor.id(), endpoint)) {
    manager().Send(internal::ForgetAtDeath{actor});
  }
}

absl::Status Node::Publish(std::string name,
                           const SharedEndpoint& endpoint) const {
  const AnyRef actor = endpoint->actor();
  if (!manager().alive()) return Stopped();
  if (!actor.alive())
    return absl::UnavailableError(actor ? actor.ToString() + " has stopped"
                                        : "the ref names no actor");
  // A peer's request must not overtake the actor's spawn.
  EventLoop::PublishMail();
  Expose(endpoint);
  const AnyRef holder = state_->names.With([&](auto& names) {
    AnyRef& entry = names[name];
    return entry.alive() ? entry : (entry = actor, AnyRef());
  });
  if (!holder) {
    manager().Send(internal::ForgetAtDeath{actor, std::move(name)});
  } else if (holder != actor) {
    return absl::AlreadyExistsError(
        absl::StrCat("the name ", internal::Quoted(name), " belongs to ",
                     holder.ToString()));
  }
  return absl::OkStatus();
}

std::string Node::Export(const SharedEndpoint& endpoint) const {
  const AnyRef actor = endpoint->actor();
  if (const auto remote = state_->proxies.Find(actor.id())) {
    return remote->ToString();
  }
  EventLoop::PublishMail();
  if (actor.alive()) Expose(endpoint);
  return internal::Location{address(), state_->incarnation, actor.id()}
      .ToString();
}

absl::StatusOr<AnyRef> Node::Import(std::string_view text,
                                    internal::ProxyMaker make,
                                    bool (*has_protocol)(AnyRef)) const {
  const auto location = internal::Location::Parse(text);
  if (!location.ok()) return location.status();
  if (location->incarnation == state_->incarnation) {
    // Only the very same protocol may skip the checks of the wire.
    const auto own = state_->exports.Find(location->actor);
    if (own && has_protocol((*own)->actor())) return (*own)->actor();
  }
  const internal::ImportRemote import = {*location, make};
  const NodeState::LoopEntry* here = state_->CurrentLoop();
  if (here == nullptr) return manager().BlockingAsk(import);
  if (here->manager == nullptr) return Stopped();
  return here->manager->On(import);
}

absl::Status Node::ReloadTls() const {
  if (!state_->server_tls) return absl::OkStatus();
  const absl::Status server = state_->server_tls->Reload();
  return server.ok() ? state_->client_tls->Reload() : server;
}

}  // namespace pinwheel
