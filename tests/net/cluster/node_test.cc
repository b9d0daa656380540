// Remote refs between two runtimes, over real sockets.

#include "pinwheel/net/cluster/node.h"

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/loop/submit.h"
#include "pinwheel/loop/when.h"
#include "pinwheel/net/address.h"
#include "pinwheel/net/byte_order.h"
#include "pinwheel/tests/net/cluster/support.h"
#include "pinwheel/tests/net/cluster/test.pb.h"
#include "pinwheel/tests/net/tls/authority.h"
#include "pinwheel/tests/support/sockets.h"

namespace pinwheel::test {
namespace {

using absl::StatusCode;
using internal::FrameKind;
using internal::WireFrame;

struct Service : Protocol<Number, Order> {};
// The same, as a later version of the program has it.
struct NewerService : Protocol<Text, Order, Number> {};

class ServiceActor : public Actor<Service> {
 public:
  explicit ServiceActor(Node node) : node_(std::move(node)) {}

  void On(const Number& number) {
    in_order_ = in_order_ && number.value() == count_;
    ++count_;
  }

  void On(const Order& order, Responder<Order::Reply> responder) {
    const std::string& action = order.action();
    if (action == "refuse") return responder.Reply(absl::NotFoundError("no"));
    if (action == "fail") return Fail(absl::DataLossError("broken"));
    if (action == "relay") {
      return node_.Import<Service>(order.argument())
          ->Forward(MakeOrder("self"), std::move(responder));
    }
    Order::Reply reply;
    reply.set_text(order.argument());
    if (action == "self") reply.set_text(node_.Export(self()));
    if (action == "count")
      reply.set_text(in_order_ ? std::to_string(count_) : "");
    if (action == "double") reply.set_text(order.argument() + order.argument());
    responder.Reply(std::move(reply));
  }

 private:
  Node node_;
  int64_t count_ = 0;
  bool in_order_ = true;
};

// A process with one published actor.
struct Peer {
  explicit Peer(NodeOptions options = {})
      : node(Node::Start(runtime, Patient(std::move(options))).value()),
        service(runtime.Spawn<ServiceActor>(node)) {
    EXPECT_TRUE(node.Publish("service", service).ok());
  }

  static NodeOptions Patient(NodeOptions options) {
    options.silence_timeout = kPatience;
    return options;
  }

  template <typename P = Service>
  absl::StatusOr<Ref<P>> Find(const Peer& other,
                              const std::string& name = "service") const {
    return node.BlockingLookup<P>(other.node.address(), name, kPatience);
  }

  Runtime runtime{{.loops = 2, .shutdown_timeout = kPatience}};
  Node node;
  Ref<Service> service;
};

template <typename P>
absl::StatusOr<std::string> Do(Ref<P> ref, const std::string& action,
                               const std::string& argument = "") {
  const auto reply = ref.BlockingAsk(MakeOrder(action, argument), kPatience);
  if (!reply.ok()) return reply.status();
  return reply->text();
}

Number MakeNumber(int64_t value) {
  Number number;
  number.set_value(value);
  return number;
}

class RemoteRef : public ::testing::Test {
 protected:
  std::optional<Peer> server_{std::in_place};
  Peer client_;
  Ref<Service> remote_ = client_.Find(*server_).value();
};

TEST_F(RemoteRef, DeliversSendsAndAsksInOrder) {
  for (int i = 0; i < 5000; ++i) remote_.Send(MakeNumber(i));
  EXPECT_EQ(Do(remote_, "count").value(), "5000");
  EXPECT_THAT(Do(remote_, "refuse"), Fails(StatusCode::kNotFound, "no"));
}

TEST_F(RemoteRef, MatchesOverlappingAsksWithTheirReplies) {
  auto done = Submit(client_.runtime.loop(1), [&]() -> Task<absl::Status> {
    const Ref<Service> ref =
        co_await OrReturn(co_await client_.node.Lookup<Service>(
            server_->node.address(), "service", kPatience));
    std::vector<AskAwaiter<Order>> asks;
    asks.reserve(3000);
    for (int i = 0; i < 3000; ++i) {
      asks.push_back(ref.Ask(MakeOrder("echo", std::to_string(i)), kPatience));
    }
    int i = 0;
    for (const auto& reply : co_await WhenAll(std::move(asks))) {
      EXPECT_EQ(reply.value().text(), std::to_string(i++));
    }
    co_return absl::OkStatus();
  });
  EXPECT_EQ(done.get(), absl::OkStatus());
}

TEST_F(RemoteRef, ANameBelongsToOneActorUntilThatStops) {
  EXPECT_EQ(client_.Find(*server_).value(), remote_);
  EXPECT_THAT(client_.Find(*server_, "other"),
              Fails(StatusCode::kNotFound, "no actor named \"other\""));
  const auto second = server_->runtime.Spawn<ServiceActor>(server_->node);
  EXPECT_THAT(server_->node.Publish("service", second),
              Fails(StatusCode::kAlreadyExists, "service"));
  EXPECT_TRUE(Do(remote_, "echo").ok());
  server_->service.Stop();
  EXPECT_EQ(remote_.Join(kPatience), absl::OkStatus());
  EXPECT_THAT(client_.Find(*server_), Fails(StatusCode::kNotFound, "service"));
  EXPECT_TRUE(server_->node.Publish("service", second).ok());
  EXPECT_EQ(Do(client_.Find(*server_).value(), "echo", "new").value(), "new");
}

TEST_F(RemoteRef, AWatcherHearsWhyTheActorStopped) {
  EXPECT_FALSE(Do(remote_, "fail").ok());
  EXPECT_THAT(remote_.Join(kPatience), Fails(StatusCode::kDataLoss, "broken"));
}

TEST_F(RemoteRef, TravelsInAMessageThroughAThirdNode) {
  const Peer third;
  const std::string text = client_.node.Export(client_.Find(third).value());
  EXPECT_EQ(text, third.node.Export(third.service));
  EXPECT_EQ(Do(remote_, "relay", text).value(), text);
  EXPECT_EQ(third.node.Import<Service>(text).value(), third.service);
  EXPECT_THAT(third.node.Import<Service>("nonsense"),
              Fails(StatusCode::kInvalidArgument, "Node::Export"));
}

TEST_F(RemoteRef, NeverReachesALaterIncarnation) {
  const std::string text = server_->node.Export(server_->service);
  const std::string address = server_->node.address();
  server_.emplace(NodeOptions{.listen = address});
  remote_.Join(kPatience).IgnoreError();
  EXPECT_THAT(Do(remote_, "echo"), Fails(StatusCode::kUnavailable, ""));

  // Even if the new process gives its actor the same id.
  const std::string now = server_->node.Export(server_->service);
  const std::string stale =
      now.substr(0, now.find('@')) + text.substr(text.find('@'));
  const Ref<Service> old = client_.node.Import<Service>(stale).value();
  old.Send(MakeNumber(0));
  EXPECT_THAT(old.Join(kPatience),
              Fails(StatusCode::kUnavailable, "earlier incarnation"));
  EXPECT_EQ(Do(client_.Find(*server_).value(), "count").value(), "0");
}

TEST_F(RemoteRef, AnUnknownTypeOrAnOversizedFrameCostsOnlyThatMessage) {
  const auto newer = client_.Find<NewerService>(*server_).value();
  const uint64_t dead = DeadLetterCount();
  newer.Send(Text());
  EXPECT_EQ(Do(newer, "echo", "on").value(), "on");
  EXPECT_EQ(DeadLetterCount(), dead + 1);

  const std::string half(internal::kMaxFrameBytes / 2, 'x');
  EXPECT_THAT(Do(newer, "echo", half + half),
              Fails(StatusCode::kInvalidArgument, "the limit is 16777216"));
  EXPECT_THAT(Do(newer, "double", half),
              Fails(StatusCode::kInvalidArgument, "the limit is 16777216"));
  EXPECT_TRUE(Do(newer, "echo", half).value() == half);
}

TEST_F(RemoteRef, AShutdownSendsWhatWasQueued) {
  {
    const Peer sender;
    const Ref<Service> ref = sender.Find(*server_).value();
    for (int i = 0; i < 20'000; ++i) ref.Send(MakeNumber(i));
  }
  EXPECT_EQ(Do(remote_, "count").value(), "20000");
}

TEST(Node, IsHarmlessAfterItsRuntime) {
  std::optional<Peer> peer(std::in_place);
  const Node node = peer->node;
  const std::string text = node.Export(peer->service);
  peer.reset();
  EXPECT_THAT(node.BlockingLookup<Service>(node.address(), "service"),
              Fails(StatusCode::kUnavailable, "stopped"));
  EXPECT_FALSE(node.Import<Service>(text).ok());
}

TEST(Node, RefusesAnotherCluster) {
  const Peer red({.cluster = "red"});
  EXPECT_THAT(Peer({.cluster = "blue"}).Find(red),
              Fails(StatusCode::kUnavailable,
                    "cluster \"blue\", and the other to \"red\""));
  EXPECT_TRUE(Peer({.cluster = "red"}).Find(red).ok());
}

TEST(Node, ExplainsBadOptions) {
  Runtime runtime({.loops = 1});
  EXPECT_THAT(Node::Start(runtime, {.cluster = "a/b"}),
              Fails(StatusCode::kInvalidArgument, "name of a cluster"));
  EXPECT_THAT(Node::Start(runtime, {.listen = "7000"}),
              Fails(StatusCode::kInvalidArgument, "host:port"));
  EXPECT_THAT(Node::Start(runtime, {.tls = NodeTls()}),
              Fails(StatusCode::kInvalidArgument, "ca_file"));
}

TEST(Node, AuthenticatesBothEndsWithTls) {
  const TestAuthority ours;
  const TestAuthority theirs;
  const NodeTls member = {ours.file(), ours.Issue("member")};
  const Peer server({.tls = member});
  EXPECT_THAT(
      Peer({.tls = NodeTls{ours.file(), theirs.Issue("x")}}).Find(server),
      Fails(StatusCode::kUnavailable, "TLS"));
  EXPECT_THAT(
      Peer({.tls = NodeTls{theirs.file(), member.identity}}).Find(server),
      Fails(StatusCode::kUnavailable, "certificate"));
  const Peer plain;
  EXPECT_THAT(plain.Find(server), Fails(StatusCode::kUnavailable, "TLS"));
  const Peer client({.tls = member});
  EXPECT_THAT(client.Find(plain), Fails(StatusCode::kUnavailable, "TLS"));
  EXPECT_TRUE(client.node.ReloadTls().ok());
  EXPECT_EQ(Do(client.Find(server).value(), "echo", "secret").value(),
            "secret");
}

// A peer that writes frames by hand.
class HandPeer {
 public:
  explicit HandPeer(const Peer& server)
      : socket_(TestSocket::Connect(
            Address::Parse(server.node.address())->known().front())) {}

  TestSocket& socket() { return socket_; }

  void Send(const WireFrame& frame) {
    std::string_view bytes;
    ASSERT_TRUE(encoder_.Encode(frame, bytes).ok());
    socket_.Write(bytes);
  }
  WireFrame Receive() {
    input_ = socket_.Read(4);
    const char* length = input_.data();
    input_ = socket_.Read(TakeBigEndian<uint32_t>(length));
    WireFrame frame;
    EXPECT_TRUE(internal::ParseFrame(input_, frame));
    return frame;
  }
  absl::Status Error() { return internal::StatusFromFrame(Receive()); }
  void Greet(uint64_t number = 1) {
    WireFrame hello = internal::HelloFrame("default");
    hello.timeout_ms = UINT32_MAX;
    hello.call = number;
    Send(hello);
    EXPECT_EQ(Receive().kind, FrameKind::kHello);
  }

 private:
  TestSocket socket_;
  internal::FrameEncoder encoder_;
  std::string input_;
};

TEST_F(RemoteRef, ABadGreetingOrFrameCostsOnlyItsLink) {
  HandPeer browser(*server_);
  browser.socket().Write("GET / HTTP/1.1\r\n\r\n");
  EXPECT_THAT(browser.Error(),
              Fails(StatusCode::kFailedPrecondition, "not a Pinwheel node"));
  EXPECT_EQ(browser.socket().ReadToEnd(), "");

  HandPeer future(*server_);
  WireFrame hello = internal::HelloFrame("default");
  hello.target = 2;
  future.Send(hello);
  EXPECT_THAT(future.Error(),
              Fails(StatusCode::kFailedPrecondition, "speaks version 2"));

  for (const std::string_view bytes :
       {std::string_view("\0\0\0\1x", 5), {"\x7f\xff\xff\xff"}}) {
    HandPeer broken(*server_);
    broken.Greet();
    broken.socket().Write(bytes);
    EXPECT_THAT(broken.Error(),
                Fails(StatusCode::kInvalidArgument, "malformed frame"));
  }
  EXPECT_EQ(Do(remote_, "echo", "on").value(), "on");
}

TEST_F(RemoteRef, ABadRequestCostsOnlyItself) {
  HandPeer peer(*server_);
  peer.Greet();
  peer.Send({.kind = static_cast<FrameKind>(99), .call = 1});
  EXPECT_THAT(peer.Error(), Fails(StatusCode::kUnimplemented, "kind 99"));

  peer.Send({.kind = FrameKind::kLookup, .call = 2, .key = "service"});
  WireFrame request = peer.Receive();
  request.kind = FrameKind::kMessage;
  request.type = "no.Such";
  peer.Send(request);
  EXPECT_THAT(peer.Error(), Fails(StatusCode::kUnimplemented, "\"no.Such\""));

  request.type = "pinwheel.test.Order";
  request.body = "\xff";
  peer.Send(request);
  EXPECT_THAT(peer.Error(), Fails(StatusCode::kInvalidArgument, "not a valid"));

  // A field that a later version has added is no fault.
  request.body = "\x78\x01";
  peer.Send(request);
  EXPECT_EQ(peer.Receive().type, "pinwheel.test.Order.Reply");

  request.target = client_.service.id();
  peer.Send(request);
  EXPECT_THAT(peer.Error(), Fails(StatusCode::kUnavailable, "has stopped"));
}

TEST_F(RemoteRef, AnOldLinkDeliversNothingOnceItsSuccessorIsOpen) {
  HandPeer old(*server_);
  old.Greet(1);
  HandPeer successor(*server_);
  successor.Greet(2);
  successor.Send({.kind = FrameKind::kHeartbeat, .call = 1});
  EXPECT_EQ(successor.Receive().kind, FrameKind::kReply);
  old.Send({.kind = FrameKind::kHeartbeat, .call = 1});
  EXPECT_THAT(old.Error(), Fails(StatusCode::kAborted, "replaced"));
}

}  // namespace
}  // namespace pinwheel::test
