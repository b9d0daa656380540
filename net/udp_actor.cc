#include "pinwheel/net/udp_actor.h"

#include <utility>

namespace pinwheel {

void UdpActorBase::SocketAdapter::OnDatagram(std::string_view bytes,
                                             const SocketAddress& from) {
  if (Feed([&] { actor_.OnDatagram(bytes, from); })) return;
  actor_.socket_.PauseReading();
  kept_.push_back({std::string(bytes), from});
}

void UdpActorBase::SocketAdapter::ResumeInput() {
  const Datagram datagram = std::move(kept_.front());
  kept_.pop_front();
  kept_.empty() ? actor_.socket_.ResumeReading() : ResumeLater();
  actor_.OnDatagram(datagram.bytes, datagram.from);
}

}  // namespace pinwheel
