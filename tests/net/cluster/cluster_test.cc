// One behaviour at a time of nodes and clusters, in the simulator.

#include <future>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/submit.h"
#include "pinwheel/net/cluster/durable_actor.h"
#include "pinwheel/net/cluster/etcd_store.h"
#include "pinwheel/net/cluster/internal/record.h"
#include "pinwheel/tests/net/cluster/machine.h"
#include "pinwheel/tests/net/cluster/support.h"

namespace pinwheel::test {
namespace {

using namespace std::chrono_literals;
using absl::StatusCode;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Notes : Protocol<Order, Text> {};

// It takes 10 ms over a Text, and an hour over an Order.
class SlowActor : public Actor<Notes> {
 public:
  explicit SlowActor(int* handled) : handled_(*handled) {}
  SlowActor(const std::string& /*key*/, int* handled) : handled_(*handled) {}

  Task<> On(Text /*text*/) {
    co_await Sleep(10ms);
    ++handled_;
  }
  Task<Order::Reply> On(Order /*order*/) {
    co_await Sleep(1h);
    co_return Order::Reply();
  }

 private:
  int& handled_;
};

// Stores an order's argument, and answers with the one before.
class NoteActor : public DurableActor<Protocol<Order>, Text> {
 public:
  using DurableActor::DurableActor;

  Task<absl::StatusOr<Order::Reply>> On(Order order) {
    Order::Reply reply;
    reply.set_text(state().padding());
    Text next;
    next.set_padding(order.argument());
    if (order.action() == "save") co_await OrReturn(co_await Save(next));
    co_return reply;
  }
};

class Simulated : public ::testing::Test {
 protected:
  // Runs a coroutine on machine `a`. The future is ready when it has ended.
  template <typename F>
  auto Begin(F make_task) {
    return Submit(a_.runtime->loop(0), std::move(make_task));
  }
  template <typename T>
  T End(std::future<T>& future) {
    EXPECT_TRUE(sim_.RunUntil(
        [&] { return future.wait_for(0s) == std::future_status::ready; }));
    return future.get();
  }

  Ref<Notes> FindSlowActor() {
    a_.Boot();
    b_.Boot();
    const auto slow = b_.runtime->Spawn<SlowActor>(&handled_);
    EXPECT_TRUE(b_.node->Publish("slow", slow).ok());
    return a_.node->BlockingLookup<Notes>(b_.address(), "slow").value();
  }

  // Pushes 4 KB messages for a while, and gives how many are not yet handled.
  template <typename Target>
  int Flood(Target target) {
    int pushed = 0;
    auto flood = Begin([&]() -> Task<absl::Status> {
      Text text;
      text.set_padding(std::string(4096, 'x'));
      for (; pushed < 30'000; ++pushed) {
        co_await OrReturn(co_await target.Push(text));
      }
      co_return absl::OkStatus();
    });
    // Much longer than the link bears silence.
    sim_.AdvanceTime(3 * Machine::kLease);
    EXPECT_GT(handled_, 100);
    EXPECT_EQ(flood.wait_for(0s), std::future_status::timeout);
    a_.Kill();
    b_.Kill();
    return pushed - handled_;
  }

  template <typename Target>
  static absl::StatusOr<std::string> Save(Target note,
                                          const std::string& text) {
    const auto reply = note.BlockingAsk(MakeOrder("save", text), 1min);
    if (!reply.ok()) return reply.status();
    return reply->text();
  }

  absl::StatusOr<Store::Listing> Stored(const std::string& prefix) {
    auto listing = Begin([&]() -> Task<absl::StatusOr<Store::Listing>> {
      co_return co_await (*store_.Client()())->List(prefix);
    });
    return End(listing);
  }

  Simulation sim_;
  MemoryStore store_;
  int handled_ = 0;
  Machine a_{sim_, "a"};
  Machine b_{sim_, "b"};
};

TEST_F(Simulated, WhenANodeDiesItsAsksFailAndItsWatchersHear) {
  for (const bool silently : {false, true}) {
    const Ref<Notes> slow = FindSlowActor();
    auto ask = Begin([&]() -> Task<absl::Status> {
      co_return (co_await slow.Ask(Order(), kForever)).status();
    });
    sim_.AdvanceTime(3 * Machine::kLease);
    ASSERT_TRUE(slow.alive());
    if (silently) sim_.network().Isolate(b_.host);
    b_.Kill();
    EXPECT_THAT(slow.Join(1min), Fails(StatusCode::kUnavailable, b_.address()));
    EXPECT_THAT(End(ask), Fails(StatusCode::kUnavailable, b_.address()));
  }
}

TEST_F(Simulated, ASlowRemoteActorSlowsItsSender) {
  EXPECT_LT(Flood(FindSlowActor()), 5000);
}

TEST_F(Simulated, ASlowKeyedActorSlowsItsSender) {
  ASSERT_TRUE(b_.Join(store_).Host<SlowActor>("slow", {}, &handled_).ok());
  EXPECT_LT(Flood(a_.Join(store_).Use<Notes>("slow").value()["key"]), 5000);
}

TEST_F(Simulated, AFullActorHoldsUpNoOtherOnItsLink) {
  const Ref<Notes> stuck = FindSlowActor();
  stuck.Send(Order());
  Text text;
  text.set_padding(std::string(4096, 'x'));
  for (int i = 0; i < 3000; ++i) stuck.Send(text);
  sim_.AdvanceTime(1s);
  EXPECT_GT(stuck.backlog(), 0);
  ASSERT_TRUE(
      b_.node->Publish("free", b_.runtime->Spawn<SlowActor>(&handled_)).ok());
  a_.node->BlockingLookup<Notes>(b_.address(), "free").value().Send(Text());
  EXPECT_TRUE(sim_.RunUntil([&] { return handled_ == 1; }));
  a_.Kill();
  b_.Kill();
}

TEST_F(Simulated, AFullKeyedActorCanStillAskAnother) {
  struct Busy : Actor<Notes> {
    Busy(const std::string& /*key*/, Keyed<Notes> all, int* handled)
        : all(all), handled(handled) {}
    Task<absl::Status> On(Text /*text*/) {
      ++*handled;
      co_return (co_await all["other"].Ask(Order())).status();
    }
    Order::Reply On(const Order& /*order*/) { return {}; }
    Keyed<Notes> all;
    int* handled;
  };
  const auto all = a_.Join(store_).Use<Notes>("busy").value();
  ASSERT_TRUE(a_.cluster->Host<Busy>("busy", {}, all, &handled_).ok());
  Text text;
  text.set_padding(std::string(2048, 'x'));
  for (int i = 0; i < 3000; ++i) all["hot"].Send(text);
  EXPECT_TRUE(sim_.RunUntil([&] { return handled_ >= 200; }));
  EXPECT_THAT(sim_.log(), ::testing::Not(Contains(HasSubstr("failed"))));
  a_.Kill();
}

TEST_F(Simulated, PlainTextStaysOnLoopback) {
  b_.Boot();
  Runtime runtime = a_.host.NewRuntime();
  for (const std::string& address : {a_.address(), std::string(":7000")}) {
    EXPECT_THAT(Node::Start(runtime, {.listen = address}),
                Fails(StatusCode::kFailedPrecondition, "NodeOptions::tls"));
  }
  EXPECT_THAT(
      Node::Start(runtime, {.listen = ":7000", .allow_plain_text = true}),
      Fails(StatusCode::kInvalidArgument, "advertise"));
  const Node node = Node::Start(runtime).value();
  EXPECT_THAT(node.BlockingLookup<Notes>(b_.address(), "any"),
              Fails(StatusCode::kUnavailable, "NodeOptions::tls"));
  EXPECT_THAT(Cluster::Join(
                  runtime, node,
                  {.store = EtcdStore({{"http://" + b_.host.Address(2379)}})}),
              Fails(StatusCode::kFailedPrecondition, "plain text"));
}

TEST_F(Simulated, JoinSaysWhyItCannot) {
  b_.Join(store_);
  EXPECT_THAT(a_.TryJoin({}), Fails(StatusCode::kInvalidArgument, "store"));
  EXPECT_THAT(a_.TryJoin({.store = store_.Client(), .shards = 9}),
              Fails(StatusCode::kFailedPrecondition, "has \"8\" shards"));
  a_.faults->unreachable = true;
  EXPECT_THAT(a_.TryJoin({.store = store_.Client(a_.faults), .shards = 8}),
              Fails(StatusCode::kUnavailable, "unreachable"));
  EXPECT_THAT(b_.cluster->Members(), ElementsAre(b_.address()));
}

TEST_F(Simulated, ASubscriberHearsOfJoinsAndDeaths) {
  using Lists = std::vector<std::vector<std::string>>;
  struct Listener : Actor<Protocol<MembersChanged>> {
    explicit Listener(Lists* lists) : lists(lists) {}
    void On(const MembersChanged& now) const {
      lists->push_back(now.addresses);
    }
    Lists* lists;
  };
  Lists lists;
  a_.Join(store_).Subscribe(a_.runtime->Spawn<Listener>(&lists));
  b_.Join(store_);
  b_.Kill();
  sim_.AdvanceTime(2 * Machine::kLease);
  EXPECT_EQ(
      lists,
      (Lists{{a_.address()}, {a_.address(), b_.address()}, {a_.address()}}));
}

TEST_F(Simulated, AMessageWaitsForAHostButNotForEver) {
  const auto slow = a_.Join(store_).Use<Notes>("slow").value();
  EXPECT_THAT(slow["key"].BlockingAsk(Order(), 2min),
              Fails(StatusCode::kUnavailable, "no node hosts \"slow\""));
  slow["key"].Send(Text());
  const auto hosted = b_.Join(store_).Host<SlowActor>("slow", {}, &handled_);
  EXPECT_TRUE(sim_.RunUntil([&] { return handled_ == 1; }));
  EXPECT_EQ(hosted->BlockingAsk(CountKeys{}).value(), 1);
  EXPECT_THAT(b_.cluster->Host<SlowActor>("slow", {}, &handled_),
              Fails(StatusCode::kAlreadyExists, "slow"));
}

TEST_F(Simulated, ARefWithPartOfTheProtocolSendsAndCountsKeys) {
  const Cluster cluster = a_.Join(store_);
  ASSERT_TRUE(cluster.Host<SlowActor>("slow", {}, &handled_).ok());
  const auto part = cluster.Use<Protocol<Text>>("slow").value();
  part["key"].Send(Text());
  EXPECT_TRUE(sim_.RunUntil([&] { return handled_ == 1; }));
  EXPECT_EQ(part.BlockingAsk(CountKeys{}).value(), 1);
}

TEST_F(Simulated, AStuckShardMovesAfterTheHandoverTimeout) {
  const auto slow = a_.Join(store_).Host<SlowActor>("slow", {}, &handled_);
  for (int key = 0; key < 16; ++key) (*slow)[std::to_string(key)].Send(Order());
  sim_.AdvanceTime(1s);
  ASSERT_TRUE(b_.Join(store_).Host<SlowActor>("slow", {}, &handled_).ok());
  sim_.AdvanceTime(ClusterOptions().handover_timeout + 1s);
  std::vector<std::string> owners(16);
  for (int key = 0; key < 16; ++key) {
    owners[key] = a_.cluster->OwnerOf("slow", std::to_string(key));
  }
  EXPECT_THAT(owners, Contains(b_.address()));
  EXPECT_THAT(sim_.log(), Contains(HasSubstr("did not finish its mail")));
  a_.Kill();
}

TEST_F(Simulated, StateOutlivesItsActorAndLimitsCostOnlyTheirMessage) {
  const auto notes =
      a_.Join(store_).Host<NoteActor>("note", {.idle_timeout = 1s}).value();
  const auto note = notes[std::string("any/key\0\xff", 9)];
  EXPECT_EQ(Save(note, "first").value(), "");
  sim_.AdvanceTime(2s);
  EXPECT_EQ(notes.BlockingAsk(CountKeys{}).value(), 0);
  EXPECT_THAT(Save(note, std::string(internal::kMaxStateBytes, 'x')),
              Fails(StatusCode::kInvalidArgument, "the limit is 1048576"));
  EXPECT_THAT(Save(notes[std::string(1025, 'k')], ""),
              Fails(StatusCode::kInvalidArgument, "1024"));
  EXPECT_EQ(Save(note, "second").value(), "first");
}

TEST_F(Simulated, ARecordThatCannotBeReadIsLeftAlone) {
  const auto notes = a_.Join(store_).Host<NoteActor>("note").value();
  const std::string key = "/pinwheel/default/state/note/new";
  auto put = Begin([&]() -> Task<absl::Status> {
    const StoreOperation future = {StoreOperation::kPut, key, "PWS\2"};
    co_return (co_await (*store_.Client()())->Commit({future})).status();
  });
  ASSERT_TRUE(End(put).ok());
  EXPECT_FALSE(Save(notes["new"], "mine").ok());
  EXPECT_THAT(sim_.log(), Contains(HasSubstr("has format 2")));
  EXPECT_EQ(Stored(key)->entries.at(0).value, "PWS\2");
  EXPECT_TRUE(Save(notes["other"], "mine").ok());
}

TEST_F(Simulated, ConcurrentWritesShareTransactions) {
  a_.faults->delay = 20ms;
  const auto notes = a_.Join(store_).Host<NoteActor>("note").value();
  sim_.AdvanceTime(1s);
  const Revision before = Stored("none")->revision;
  for (int key = 0; key < 500; ++key) {
    notes[std::to_string(key)].Send(MakeOrder("save"));
  }
  sim_.AdvanceTime(2s);
  const Store::Listing after = Stored("/pinwheel/default/state/").value();
  EXPECT_EQ(after.entries.size(), 500);
  EXPECT_LT(after.revision - before, 100);
}

TEST_F(Simulated, WithoutTheStoreAsksFailAndSendsWait) {
  const auto slow = a_.Join(store_).Host<SlowActor>("slow", {}, &handled_);
  a_.faults->unreachable = true;
  sim_.AdvanceTime(Machine::kLease);
  EXPECT_THAT((*slow)["key"].BlockingAsk(Order()),
              Fails(StatusCode::kUnavailable, "the store is unreachable"));
  (*slow)["key"].Send(Text());
  sim_.AdvanceTime(10s);
  EXPECT_EQ(handled_, 0);
  a_.faults->unreachable = false;
  EXPECT_TRUE(sim_.RunUntil([&] { return handled_ == 1; }));
  EXPECT_EQ(a_.cluster->status(), absl::OkStatus());
}

}  // namespace
}  // namespace pinwheel::test
