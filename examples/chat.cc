// Chat rooms. A text message sent to ws://HOST:PORT/rooms/NAME reaches every
// member of that room, and http://HOST:PORT/#NAME is a page that joins it.

#include <chrono>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "examples/chat_page.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/examples/server.h"
#include "pinwheel/net/http/server.h"
#include "pinwheel/net/http/websocket_actor.h"

namespace {

using pinwheel::HttpRequest;
using pinwheel::Ref;
using pinwheel::SharedWebSocketMessage;

constexpr size_t kLongestMessage = size_t{1} << 20;
// A member is dropped when it is this far behind, or reads nothing for so long.
constexpr size_t kLongestBacklog = size_t{16} << 20;
constexpr std::chrono::seconds kLongestStall(10);

struct Member : pinwheel::Protocol<SharedWebSocketMessage> {};

struct Join {
  std::string room;
  Ref<Member> member;
};
struct Say {
  std::string room;
  SharedWebSocketMessage message;
};
struct Rooms : pinwheel::Protocol<Join, Say> {};

// Some of the rooms. All members of one hear its messages in the same order.
class RoomsActor : public pinwheel::Actor<Rooms> {
 public:
  void On(const Join& join) {
    rooms_[join.room].insert(join.member);
    Watch(join.member, [this, join](const absl::Status& /*reason*/) {
      auto& members = rooms_[join.room];
      members.erase(join.member);
      if (members.empty()) rooms_.erase(join.room);
    });
  }

  void On(const Say& say) const {
    const auto room = rooms_.find(say.room);
    if (room == rooms_.end()) return;
    for (const Ref<Member> member : room->second) member.Send(say.message);
  }

 private:
  absl::flat_hash_map<std::string, absl::flat_hash_set<Ref<Member>>> rooms_;
};

// It never waits for its peer, so one that is slow holds up no room.
class MemberActor : public pinwheel::WebSocketActor<Member> {
 public:
  MemberActor(Ref<Rooms> rooms, std::string room)
      : rooms_(rooms), room_(std::move(room)) {}

  void OnStart() { rooms_.Send(Join{room_, self()}); }

  void OnMessage(const pinwheel::WebSocketMessage& message) {
    if (message.binary) return socket().Close(1003, "text only");
    rooms_.Send(Say{room_, SharedWebSocketMessage(message)});
  }

  // If this fails the socket is closing, which stops the actor.
  void On(const SharedWebSocketMessage& message) {
    socket().Send(message).IgnoreError();
  }

 private:
  Ref<Rooms> rooms_;
  std::string room_;
};

}  // namespace

int main(int argc, char** argv) {
  examples::Server server(argc, argv);
  pinwheel::Runtime& runtime = server.runtime();
  std::vector<Ref<Rooms>> shards(runtime.loop_count());
  for (Ref<Rooms>& shard : shards) {
    shard = runtime.Spawn<RoomsActor>({.mailbox_limit = 16, .daemon = true});
  }

  pinwheel::HttpRoutes routes;
  routes.Get("/", [](const HttpRequest&) {
    return pinwheel::HttpResponse::Html(examples::kChatPage);
  });
  routes.Get("/rooms/{name}", [shards](const HttpRequest& request) {
    const std::string room = request.Param("name");
    const Ref<Rooms> shard =
        shards[std::hash<std::string>()(room) % shards.size()];
    return pinwheel::AcceptWebSocket<MemberActor>(
        request, {.max_message_bytes = kLongestMessage}, shard, room);
  });
  return server.RunListener(pinwheel::ServeHttp(
      runtime, server.address(), routes,
      {.listen = {.stream = {.max_unsent = kLongestBacklog}},
       .write_timeout = kLongestStall}));
}
