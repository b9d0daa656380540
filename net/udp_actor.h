// An actor that owns a UDP socket.
//
//   class Mirror : public pinwheel::UdpActor<> {
//    public:
//     absl::Status OnStart() { return socket().Bind("127.0.0.1:7000"); }
//     void OnDatagram(std::string_view bytes, const SocketAddress& from)
//     override {
//       socket().Send(bytes, from).IgnoreError();
//     }
//   };
//
// Reading pauses while the actor is busy or what it sends to is congested. The
// kernel then keeps what fits its buffer, and drops the rest.

#ifndef PINWHEEL_NET_UDP_ACTOR_H_
#define PINWHEEL_NET_UDP_ACTOR_H_

#include <string_view>

#include "pinwheel/actors/actor.h"
#include "pinwheel/net/internal/input_actor.h"
#include "pinwheel/net/udp.h"

namespace pinwheel {

// The part of UdpActor that needs no template.
class UdpActorBase : public internal::InputActor {
 protected:
  UdpActorBase() = default;
  ~UdpActorBase() = default;

  // A turn. `bytes` is valid during the call. See also ExtendTurn.
  virtual void OnDatagram(std::string_view bytes,
                          const SocketAddress& from) = 0;

  UdpSocket& socket() { return socket_; }

 private:
  struct SocketAdapter final : DatagramHandler {
    explicit SocketAdapter(UdpActorBase& owner) : actor(owner) {}
    void OnDatagram(std::string_view bytes, const SocketAddress& from) override;
    UdpActorBase& actor;
  };

  SocketAdapter adapter_{*this};
  UdpSocket socket_{loop(), adapter_};
};

template <typename P = Protocol<>>
class UdpActor : public UdpActorBase {
 public:
  using ProtocolType = P;

 protected:
  ~UdpActor() = default;

  Ref<P> self() const { return Ref<P>(ActorBase::self().id()); }
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_UDP_ACTOR_H_
