// A network actor's hook that has the wrong access or signature must be a
// compile error that names it, as on any other actor.

#include <string>
#include <string_view>

#include "pinwheel/net/http/websocket_actor.h"
#include "pinwheel/net/listener.h"
#include "pinwheel/net/udp_actor.h"

namespace pinwheel {

// A message may have the name of a hook.
struct Run {};

struct Session : Connection<LineCodec, Protocol<Run>> {
  void On(Run) {}
#if defined(FRAME_TAKES_NUMBER)
  void OnFrame(int /*frame*/) {}
#elif !defined(PRIVATE_FRAME)
  void OnFrame(std::string_view /*frame*/) {}
#endif
#if defined(CLOSED_TAKES_NOTHING)
  void OnClosed() {}
#elif defined(DRAIN_TAKES_PARAMETER)
  void OnDrain(int /*count*/) {}
#elif defined(END_RETURNS_VALUE)
  bool OnEnd() { return true; }
#endif

 private:
#if defined(PRIVATE_DRAIN)
  void OnDrain() {}
#elif defined(PRIVATE_OPEN)
  void OnOpen() {}
#elif defined(PRIVATE_FRAME)
  void OnFrame(std::string_view /*frame*/) {}
#endif
};

struct Runner : Connection<LineCodec> {
#if defined(DATA_RETURNS_BOOL)
  bool OnData(std::string_view /*bytes*/) { return true; }
#else
  Task<> Run() { co_return; }
#endif
#if defined(END_BESIDE_RUN)
  void OnEnd() {}
#endif
};

struct Chat : WebSocketActor<> {
#if defined(MESSAGE_TAKES_STRING)
  void OnMessage(const std::string& /*message*/) {}
#else
  void OnMessage(const WebSocketMessage& /*message*/) {}
#endif

 private:
#if defined(PRIVATE_SOCKET_CLOSED)
  void OnClosed(const absl::Status& /*status*/) {}
#elif defined(PRIVATE_SOCKET_START)
  void OnStart() {}
#endif
};

struct Mirror final : UdpActor<> {
#if defined(DATAGRAM_LACKS_SENDER)
  void OnDatagram(std::string_view /*bytes*/) {}
#else
  void OnDatagram(std::string_view /*bytes*/,
                  const SocketAddress& /*from*/) override {}
#endif
};

HttpResponse Use(Runtime& runtime, const HttpRequest& request) {
  Listen<Session>(runtime, "127.0.0.1:0").IgnoreError();
  runtime.Spawn<Mirror>();
  Listen<Runner>(runtime, "127.0.0.1:0").IgnoreError();
#if defined(SOCKET_ACTOR_WITHOUT_SOCKET)
  runtime.Spawn<Chat>();
#endif
  return AcceptWebSocket<Chat>(request);
}

}  // namespace pinwheel
