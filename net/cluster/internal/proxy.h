// The local actor that stands in for a remote one. A remote ref is an ordinary
// Ref to it, so asks, watches and backpressure need nothing new. It stops when
// the remote actor does, or when the link to that actor's node is lost.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_PROXY_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_PROXY_H_

#include <memory>
#include <utility>

#include "pinwheel/actors/actor.h"
#include "pinwheel/net/cluster/internal/marshal.h"
#include "pinwheel/net/cluster/internal/outbound.h"
#include "pinwheel/net/cluster/internal/send_window.h"

namespace pinwheel::internal::inline cluster {

struct ProxyTarget {
  std::shared_ptr<Outbound> link;
  Location location;
};

class ProxyBase : public ActorBase {
 public:
  explicit ProxyBase(ProxyTarget target) : target_(std::move(target)) {}
  ~ProxyBase();

  void OnStart();
  Task<> OnDrain();

 protected:
  // If the link or the remote actor is behind, it extends the turn until they
  // have caught up. The mailbox then fills, which slows the senders.
  void Transmit(OutgoingMessage&& outgoing);

 private:
  WireFrame Frame(FrameKind kind) const;

  const ProxyTarget target_;
  uint64_t watch_ = 0;
  const std::shared_ptr<SendWindow> window_ = std::make_shared<SendWindow>();
  size_t uncredited_ = 0;  // The cost sent since the last request for credit.
};

template <typename P>
class Proxy final : public Actor<P, ProxyBase> {
 public:
  using Actor<P, ProxyBase>::Actor;

  template <typename M, typename... R>
  void On(const M& message, R... responder) {
    this->Transmit(MakeOutgoing(message, std::move(responder)...));
  }
};

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_PROXY_H_
