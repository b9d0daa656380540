#include "pinwheel/net/cluster/internal/connection_manager.h"

#include "pinwheel/net/address.h"
#include "pinwheel/net/cluster/internal/inbound.h"

namespace pinwheel::internal::inline cluster {

ConnectionManager::ConnectionManager(std::shared_ptr<NodeState> node,
                                     int loop_number,
                                     std::optional<ListeningSocket> socket)
    : node_(std::move(node)), loop_number_(loop_number) {
  SetSupervision({.stop_together = true});
  node_->loops[loop_number_].manager = this;
  if (!socket) return;
  acceptor_.emplace(loop(), *std::move(socket), [this](Socket peer) {
    Spawn<Inbound>(SpawnOptions{.loop = kAnyLoop}, node_, std::move(peer));
  });
}

ConnectionManager::~ConnectionManager() {
  node_->loops[loop_number_].manager = nullptr;
  for (const auto& [address, link] : links_) {
    link->Close(absl::UnavailableError("this node has stopped"));
  }
}

std::shared_ptr<Outbound> ConnectionManager::LinkTo(
    const std::string& address) {
  const auto known = links_.find(address);
  if (known != links_.end() && known->second->failure().ok()) {
    return known->second;
  }
  std::erase_if(
      links_, [](const auto& entry) { return !entry.second->failure().ok(); });
  return links_[address] = std::make_shared<Outbound>(
             node_, address, loop_number_, ++links_made_);
}

void ConnectionManager::On(FindRemote find, Responder<AnyRef> responder) {
  const absl::StatusOr<Address> address = Address::Parse(find.address);
  if (!address.ok()) return responder.Reply(address.status());
  const std::shared_ptr<Outbound> link = LinkTo(address->ToString());
  link->Call(
      {.kind = FrameKind::kLookup, .key = find.name},
      [this, address = link->address(), make = find.make,
       responder = std::move(responder)](const WireFrame& answer) mutable {
        const absl::Status found = CheckReply(answer, {});
        if (!found.ok()) return responder.Reply(found);
        responder.Reply(On(
            ImportRemote{{address, answer.incarnation, answer.target}, make}));
      });
}

AnyRef ConnectionManager::On(const ImportRemote& import) {
  const std::pair key(import.location.ToString(),
                      reinterpret_cast<uintptr_t>(import.make));
  const std::shared_ptr<Outbound> link = LinkTo(import.location.address);
  if (const auto known = imports_.find(key); known != imports_.end() &&
                                             known->second.link == link &&
                                             known->second.proxy.alive()) {
    return known->second.proxy;
  }
  const AnyRef proxy = import.make(*this, {link, import.location});
  imports_[key] = {proxy, link};
  node_->proxies.Add(proxy.id(), import.location);
  Watch(proxy, [this, key, proxy](const absl::Status& /*reason*/) {
    node_->proxies.Erase(proxy.id());
    const auto known = imports_.find(key);
    if (known != imports_.end() && known->second.proxy == proxy) {
      imports_.erase(known);
    }
  });
  return proxy;
}

void ConnectionManager::On(ForgetAtDeath forget) {
  const AnyRef actor = forget.actor;
  Watch(actor, [this, forget = std::move(forget)](const absl::Status&) {
    if (!forget.name) return node_->exports.Erase(forget.actor.id());
    node_->names.With([&](auto& names) {
      const auto entry = names.find(*forget.name);
      if (entry != names.end() && !entry->second.alive()) names.erase(entry);
    });
  });
}

}  // namespace pinwheel::internal::inline cluster
