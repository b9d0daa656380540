// A real etcd, and nodes that are processes of the cluster example. This
// process is a node too, which hosts nothing, applies load and checks its
// history.

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pinwheel/examples/counters/counters.h"
#include "pinwheel/examples/counters/processes.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/submit.h"
#include "pinwheel/loop/when.h"
#include "pinwheel/net/cluster/etcd_store.h"
#include "pinwheel/net/cluster/internal/placement.h"
#include "pinwheel/net/cluster/memory_store.h"
#include "pinwheel/net/http/client.h"
#include "pinwheel/tests/net/cluster/relay.h"
#include "pinwheel/tests/net/cluster/support.h"
#include "pinwheel/tests/net/tls/authority.h"
#include "pinwheel/tests/support/sockets.h"

namespace pinwheel::test {
namespace {

using namespace std::chrono_literals;
using absl::StatusCode;
using counters::Load;
using counters::LocalEtcd;
using counters::Process;
using counters::ReservedPort;
using ::testing::ElementsAre;
using ::testing::Field;

constexpr int kKeys = 48;
// For tests that wait for a lease to end, and for those in which none may.
constexpr Duration kShortLease = 3s;
constexpr Duration kLongLease = 120s;

TimePoint Now() { return std::chrono::steady_clock::now(); }

template <typename F>
void RunOnALoop(F make_task) {
  Runtime runtime({.loops = 1});
  EXPECT_EQ(Submit(runtime.loop(0), make_task).get(), absl::OkStatus());
}

Task<absl::Status> Compact(std::string url, Revision revision) {
  const HttpResponse response = co_await OrReturn(co_await HttpClient().Post(
      url + "/v3/kv/compaction", "application/json",
      absl::StrCat(R"({"revision":")", revision, "\"}")));
  EXPECT_EQ(response.status, 200) << response.body;
  co_return absl::OkStatus();
}

Task<> AwaitStart(Store& store) {
  for (const TimePoint end = Now() + kPatience;
       !(co_await store.List("/")).ok() && Now() < end;) {
    co_await Sleep(50ms);
  }
}

StoreOperation Put(std::string key, Revision expected = 0, Fence fence = {}) {
  return {.verb = StoreOperation::kPut,
          .key = std::move(key),
          .value = std::string("\0\xff\"", 3),
          .expected = expected,
          .fence = std::move(fence)};
}

// What the simulations assume of a store. Gives a revision that has passed.
Task<absl::StatusOr<Revision>> CheckContract(Store& store) {
  const auto verdict = [](auto is) {
    return Field(&StoreOutcome::verdict, is);
  };
  StoreOperation claim = Put("t/owner");
  claim.lease = co_await OrReturn(co_await store.Grant(kLongLease));
  const Revision token =
      (co_await OrReturn(co_await store.Commit({claim})))[0].entry.modified;
  const std::vector<StoreOperation> mixed = {
      claim,
      Put("t/a", 0, {"t/owner", token}),
      Put("t/b", 0, {"t/owner", token - 1}),
      {.key = "t/none"},
      Put("t0")};
  auto outcomes = co_await OrReturn(co_await store.Commit(mixed));
  EXPECT_THAT(
      outcomes,
      ElementsAre(verdict(StoreOutcome::kConflict),
                  verdict(StoreOutcome::kDone), verdict(StoreOutcome::kFenced),
                  verdict(StoreOutcome::kDone), verdict(StoreOutcome::kDone)));
  EXPECT_THAT(
      outcomes[0].entry,
      ::testing::FieldsAre("t/owner", claim.value, token, token, claim.lease));
  EXPECT_EQ(outcomes[3].entry.created, 0);

  EXPECT_EQ(co_await store.Renew(claim.lease), absl::OkStatus());
  EXPECT_EQ(co_await store.Revoke(claim.lease), absl::OkStatus());
  EXPECT_TRUE(absl::IsNotFound(co_await store.Renew(claim.lease)));
  EXPECT_TRUE(absl::IsNotFound(co_await store.Revoke(claim.lease)));
  const Revision saved = outcomes[1].entry.modified;
  EXPECT_THAT(co_await OrReturn(co_await store.Commit(
                  {Put("t/a", saved, {"t/owner", token})})),
              ElementsAre(verdict(StoreOutcome::kFenced)));
  EXPECT_THAT((co_await OrReturn(co_await store.List("t/"))).entries,
              ElementsAre(Field(&StoreEntry::key, "t/a")));

  co_await OrReturn(co_await store.Commit(
      {{.verb = StoreOperation::kErase, .key = "t/a", .expected = saved}}));
  std::vector<std::string> seen;
  Event done;
  const auto note = [&](const std::vector<StoreEntry>& changes) {
    for (const StoreEntry& change : changes) {
      seen.push_back((change.created != 0 ? "+" : "-") + change.key);
    }
    if (seen.size() >= 3) done.Set();
  };
  co_await WhenAny(store.Watch("t/", token, note), done.Wait());
  EXPECT_THAT(seen, ElementsAre("+t/a", "-t/owner", "-t/a"));

  // The largest transaction that the interface allows.
  std::vector<StoreOperation> batch;
  for (size_t i = 0; i < Store::kMaxOperations; ++i) {
    batch.push_back(Put(absl::StrCat("large/", i), 0, {"t0", saved}));
    batch.back().value.resize((Store::kMaxBytes / Store::kMaxOperations) - 16);
  }
  EXPECT_THAT(co_await OrReturn(co_await store.Commit(batch)),
              ::testing::Each(verdict(StoreOutcome::kDone)));
  co_return token;
}

TEST(Store, EtcdAndTheMemoryStoreKeepOneContract) {
  const LocalEtcd etcd;
  RunOnALoop([&]() -> Task<absl::Status> {
    const auto ignore = [](const std::vector<StoreEntry>& /*changes*/) {};
    const auto real = co_await OrReturn(
        EtcdStore({.endpoints = {etcd.endpoints()}, .timeout = kPatience})());
    co_await AwaitStart(*real);
    Revision past = co_await OrReturn(co_await CheckContract(*real));
    co_await OrReturn(co_await Compact(etcd.endpoints(), past + 3));
    EXPECT_TRUE(absl::IsOutOfRange(co_await real->Watch("t/", past, ignore)));

    MemoryStore memory;
    const auto fake = co_await OrReturn(memory.Client()());
    past = co_await OrReturn(co_await CheckContract(*fake));
    memory.Compact();
    EXPECT_TRUE(absl::IsOutOfRange(co_await fake->Watch("t/", past, ignore)));
    co_return absl::OkStatus();
  });
}

TEST(Store, ReachesEtcdOverMutualTlsPastADeadEndpoint) {
  const TestAuthority authority;
  const TlsIdentity identity = authority.Issue("etcd");
  const LocalEtcd etcd(
      1, {"--cert-file=" + identity.certificate_file,
          "--key-file=" + identity.key_file,
          "--trusted-ca-file=" + authority.file(), "--client-cert-auth"});
  const ReservedPort dead;
  RunOnALoop([&]() -> Task<absl::Status> {
    EtcdOptions options = {
        .endpoints = {absl::StrCat(" HTTPS://", dead.address(), "/ , ",
                                   etcd.port(0).address(), "\r\n")},
        .tls = {.ca_file = authority.file(), .identity = identity},
        .timeout = kPatience};
    const auto store = co_await OrReturn(EtcdStore(options)());
    co_await AwaitStart(*store);
    co_await OrReturn(co_await store->Grant(kLongLease));

    options.endpoints = {etcd.endpoints()};
    options.tls.identity.reset();
    const auto stranger = co_await OrReturn(EtcdStore(options)());
    EXPECT_FALSE((co_await stranger->List("/")).ok());
    co_return absl::OkStatus();
  });
}

class Processes : public ::testing::Test {
 protected:
  // Its links to the other nodes and to etcd each pass through a relay.
  struct Host {
    explicit Host(const LocalEtcd& etcd) : to_etcd(etcd.port(0).number()) {}

    ReservedPort port;
    Relay from_nodes{port.number()};
    Relay to_etcd;
    std::optional<Process> process;
  };

  void Begin(Duration lease, int etcd_members = 1) {
    lease_ = lease;
    etcd_.emplace(etcd_members);
    const Node node = Node::Start(runtime_, {.silence_timeout = lease}).value();
    cluster_ = Cluster::Join(runtime_, node,
                             {.store = EtcdStore({{etcd_->endpoints()}}),
                              .lease = lease,
                              .join_timeout = kPatience})
                   .value();
    counters_ = counters::Use(*cluster_);
    for (int i = 0; i < 3; ++i) {
      Launch(*hosts_.emplace_back(std::make_unique<Host>(*etcd_)));
    }
    AwaitBalance();
  }

  void Launch(Host& host) {
    const std::string all = etcd_->endpoints();
    host.process.emplace(std::vector<std::string>{
        std::getenv("CLUSTER"), "--listen=" + host.port.address(),
        "--advertise=" + host.from_nodes.address(),
        "--lease=" + ToString(lease_),
        // The first member is reached through the relay.
        "--etcd=" + host.to_etcd.address() +
            all.substr(std::min(all.size(), all.find(',')))});
    host.process->ReadLine();
  }

  std::string Owner(const std::string& key) const {
    return cluster_->OwnerOf(counters::kKind, key);
  }

  // Until each key is on the running host that should have it.
  void AwaitBalance(const Host* except = nullptr) {
    WaitUntil([&] {
      for (int key = 0; key < kKeys; ++key) {
        const std::string name = Load::Key(key);
        if (Owner(name) != HomeOf(name, except).from_nodes.address()) {
          return false;
        }
      }
      return true;
    });
  }

  Host& HomeOf(const std::string& key, const Host* except = nullptr) const {
    return **std::ranges::max_element(hosts_, {}, [&](const auto& host) {
      if (host.get() == except) return uint64_t{0};
      return internal::Score(internal::StableHash(host->from_nodes.address()),
                             internal::ShardOf(key, ClusterOptions().shards));
    });
  }

  void StartLoad() {
    load_.StartClients(runtime_, counters_);
    AwaitService();
  }

  void AwaitService() {
    const TimePoint since = Now();
    WaitUntil([&] { return load_.ServedSince(since); });
  }

  // A slow machine may cost a node its lease at any time, and so fail a read.
  void Audit() {
    AwaitService();
    load_.Finish();
    absl::Status audit;
    WaitUntil(
        [&] { return !absl::IsUnavailable(audit = load_.Audit(counters_)); });
    EXPECT_EQ(audit, absl::OkStatus());
  }

  size_t CountFailures(const std::string& text) const {
    return std::ranges::count_if(load_.history(), [&](const auto& operation) {
      return operation.ended != TimePoint::max() && !operation.total.ok() &&
             absl::StrContains(operation.total.status().message(), text);
    });
  }

  Duration lease_{};
  std::optional<LocalEtcd> etcd_;
  std::vector<std::unique_ptr<Host>> hosts_;
  Load load_{{.keys = kKeys,
              .clients = 11,
              .read_percent = 25,
              .pause = 20ms,
              .timeout = kPatience}};
  Runtime runtime_{{.loops = 2}};
  std::optional<Cluster> cluster_;
  counters::Counters counters_;
};

TEST_F(Processes, AKilledOwnerIsTakenOverAndComesBack) {
  Begin(kShortLease);
  StartLoad();
  Host& victim = HomeOf(Load::Key(0));
  victim.process.reset();
  AwaitBalance(&victim);
  AwaitService();
  EXPECT_THAT(cluster_->Members(),
              ::testing::Not(::testing::Contains(victim.from_nodes.address())));
  Launch(victim);
  AwaitBalance();
  Audit();
}

TEST_F(Processes, AnOwnerFrozenPastItsLeaseHasItsWriteRefused) {
  Begin(2 * kShortLease);
  // The load pauses, so that no other write is ahead of the one that is
  // watched.
  const AnyRef clients = load_.StartClients(runtime_, counters_);
  AwaitService();
  clients.Stop();
  ASSERT_EQ(clients.Join(kPatience), absl::OkStatus());
  ASSERT_EQ(load_.Audit(counters_), absl::OkStatus());
  const auto counter = counters_["watched"];
  const auto read_ids = [&] {
    counters::Read read;
    read.set_with_ids(true);
    absl::StatusOr<counters::Read::Reply> reply;
    WaitUntil(
        [&] { return (reply = counter.BlockingAsk(read, kPatience)).ok(); });
    return reply->ids();
  };
  Host& zombie = HomeOf("watched");
  const auto is_home = [&] {
    return Owner("watched") == zombie.from_nodes.address();
  };
  WaitUntil(is_home);
  read_ids();

  // The write is under way when its node freezes, and reaches etcd after the
  // takeover. Nothing else writes the key, so only the fence can refuse it.
  zombie.to_etcd.Cut();
  counters::Increment increment;
  increment.set_id(7);
  auto answer = Submit(runtime_.loop(0), [&]() -> Task<absl::Status> {
    co_return (co_await counter.Ask(increment, kPatience)).status();
  });
  const std::string key =
      absl::Base64Escape("/pinwheel/default/state/counter/watched");
  WaitUntil([&] { return zombie.to_etcd.Saw(key); });
  zombie.process->Signal(SIGSTOP);
  StartLoad();
  AwaitBalance(&zombie);
  zombie.to_etcd.Heal();
  WaitUntil([&] {
    return zombie.to_etcd.Saw(R"("response_txn":{"header":{},"responses")");
  });
  zombie.process->Signal(SIGCONT);
  EXPECT_FALSE(answer.get().ok());

  // Back on its first owner, the counter is loaded afresh.
  WaitUntil(is_home);
  EXPECT_THAT(read_ids(), ::testing::IsEmpty());
  Audit();
}

TEST_F(Processes, ACutBetweenNodesFailsAsksAndHeals) {
  Begin(kShortLease);
  StartLoad();
  Host& host = HomeOf(Load::Key(0));
  host.from_nodes.Cut();
  WaitUntil([&] { return CountFailures(host.from_nodes.address()) > 0; });
  host.from_nodes.Heal();
  Audit();
}

TEST_F(Processes, ANodeCutOffFromEtcdGivesWayAndRejoinsAfterACompaction) {
  Begin(kShortLease);
  StartLoad();
  Host& host = HomeOf(Load::Key(0));
  host.to_etcd.Cut();
  AwaitBalance(&host);
  AwaitService();
  // The node has missed changes that etcd now forgets.
  RunOnALoop([&]() -> Task<absl::Status> {
    const auto store = co_await OrReturn(
        EtcdStore({.endpoints = {etcd_->endpoints()}, .timeout = kPatience})());
    const Store::Listing now = co_await OrReturn(co_await store->List("none"));
    co_return co_await Compact(etcd_->endpoints(), now.revision);
  });
  AwaitService();
  host.to_etcd.Heal();
  AwaitBalance();
  Audit();
}

TEST_F(Processes, CallersHearThatEtcdIsDownAndTheClusterOutlivesItsRestart) {
  Begin(kShortLease);
  StartLoad();
  etcd_->Kill(0);
  WaitUntil([&] { return !cluster_->status().ok(); });
  EXPECT_THAT(counters_["any"].BlockingAsk(counters::Read(), kPatience),
              Fails(StatusCode::kUnavailable, "is out of the cluster"));
  WaitUntil([&] { return CountFailures("etcd at " + etcd_->endpoints()) > 0; });
  etcd_->Start(0);
  Audit();
}

// One of the three is the leader, and one is the endpoint in use.
TEST_F(Processes, TheClusterOutlivesTheLossOfEachEtcdMemberInTurn) {
  Begin(kLongLease, 3);
  StartLoad();
  for (int member = 0; member < 3; ++member) {
    etcd_->Kill(member);
    AwaitService();
    etcd_->Start(member);
  }
  Audit();
  EXPECT_EQ(CountFailures(""), 0);
}

TEST_F(Processes, ARollingRestartFailsNoOperation) {
  Begin(kLongLease);
  StartLoad();
  for (const auto& host : hosts_) {
    host->process->Signal(SIGTERM);
    EXPECT_EQ(host->process->Wait(), 0);
    AwaitService();
    Launch(*host);
    AwaitBalance();
  }
  Audit();
  EXPECT_EQ(CountFailures(""), 0);
}

TEST(Example, KillsANodeAndVerifiesTheCounters) {
  Process example({std::getenv("CLUSTER")});
  while (!example.ReadLine().starts_with("verified")) {
  }
  EXPECT_EQ(example.Wait(), 0);
}

}  // namespace
}  // namespace pinwheel::test
