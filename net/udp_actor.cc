#include "pinwheel/net/udp_actor.h"

#include <string>

namespace pinwheel {

void UdpActorBase::SocketAdapter::OnDatagram(std::string_view bytes,
                                             const SocketAddress& from) {
  if (actor.TryInput([&] { actor.OnDatagram(bytes, from); })) return;
  actor.socket_.PauseReading();
  actor.QueueInput([&self = actor, kept = std::string(bytes), from] {
    self.socket_.ResumeReading();
    self.OnDatagram(kept, from);
  });
}

}  // namespace pinwheel
