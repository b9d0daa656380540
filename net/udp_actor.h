// An actor that owns a UDP socket.
//
//   class Mirror : public pinwheel::UdpActor<> {
//    public:
//     absl::Status OnStart() { return socket().Bind("127.0.0.1:7000"); }
//     void OnDatagram(std::string_view bytes,
//                     const SocketAddress& from) override {
//       socket().Send(bytes, from).IgnoreError();
//     }
//   };
//
// Reading pauses while the actor is busy or what it sends to is congested. The
// kernel then keeps what fits its buffer, and drops the rest.

#ifndef PINWHEEL_NET_UDP_ACTOR_H_
#define PINWHEEL_NET_UDP_ACTOR_H_

#include <list>
#include <string>
#include <string_view>

#include "pinwheel/actors/actor.h"
#include "pinwheel/actors/input_source.h"
#include "pinwheel/net/udp.h"

namespace pinwheel {

// The part of UdpActor that needs no template.
class UdpActorBase : public ActorBase {
 protected:
  UdpActorBase() = default;
  ~UdpActorBase() = default;

  // A turn. `bytes` is valid during the call. See also ExtendTurn.
  virtual void OnDatagram(std::string_view bytes,
                          const SocketAddress& from) = 0;

  UdpSocket& socket() { return socket_; }

 private:
  class SocketAdapter final : public DatagramHandler, InputSource {
   public:
    explicit SocketAdapter(UdpActorBase& actor)
        : InputSource(actor.self()), actor_(actor) {}

   private:
    struct Datagram {
      std::string bytes;
      SocketAddress from;
    };

    void OnDatagram(std::string_view bytes, const SocketAddress& from) override;
    void ResumeInput() override;

    UdpActorBase& actor_;
    // What was read while the actor could not take it. There is more than one
    // only if the actor has resumed reading by itself.
    std::list<Datagram> kept_;
  };

  SocketAdapter adapter_{*this};
  UdpSocket socket_{loop(), adapter_};
};

template <typename P = Protocol<>>
class UdpActor : public Actor<P, UdpActorBase> {
 protected:
  ~UdpActor() = default;
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_UDP_ACTOR_H_
