#include "pinwheel/actors/patterns/registry.h"

#include <stdexcept>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/testing/seeds.h"
#include "pinwheel/testing/simulation.h"

namespace pinwheel {
namespace {

using namespace std::chrono_literals;

struct Crash {};
struct Service : Protocol<Crash> {};
struct Incomplete;

class ServiceActor : public Actor<Service> {
 public:
  explicit ServiceActor(Registry registry) : registry_(registry) {}

  Task<absl::Status> OnStart() {
    co_return co_await registry_.Register("service", self());
  }
  void On(Crash) { throw std::runtime_error("broken"); }

 private:
  Registry registry_;
};

// Runs one coroutine.
class ScriptActor : public Actor<> {
 public:
  explicit ScriptActor(std::function<Task<>()> script = nullptr) {
    if (script) Start(std::move(script));
  }
};

class RegistryTest : public ::testing::Test {
 protected:
  Simulation sim_;
  Runtime runtime_ = sim_.NewRuntime({.loops = 3});
  const Registry registry_{runtime_};
};

TEST_F(RegistryTest, ANameSurvivesARestartAndKeepsItsProtocol) {
  const Ref<Service> service = runtime_.Supervise<ServiceActor>(registry_);
  service.Send(Crash{});
  sim_.AdvanceTime(1s);
  EXPECT_EQ(*registry_.BlockingFind<Service>("service"), service);
  const absl::Status wrong =
      registry_.BlockingFind<Incomplete>("service").status();
  EXPECT_TRUE(absl::IsFailedPrecondition(wrong));
  EXPECT_TRUE(wrong.ToString().ends_with("Incomplete")) << wrong;
  EXPECT_EQ(registry_.BlockingFind<Service>("a\nb").status(),
            absl::NotFoundError("no actor is registered as \"a\\nb\""));
}

TEST_F(RegistryTest, ANameHasOneHolderUntilItIsUnregistered) {
  const auto first = runtime_.Spawn<ScriptActor>();
  const auto second = runtime_.Spawn<ScriptActor>();
  runtime_.Spawn<ScriptActor>([&]() -> Task<> {
    EXPECT_TRUE((co_await registry_.Register("a", first)).ok());
    EXPECT_TRUE(
        absl::IsAlreadyExists(co_await registry_.Register("a", second)));
    EXPECT_TRUE((co_await registry_.Unregister("a")).ok());
    EXPECT_TRUE(absl::IsNotFound(co_await registry_.Unregister("a")));
    EXPECT_TRUE((co_await registry_.Register("a", second)).ok());
    first.Stop();
  });
  sim_.RunUntilIdle();
  EXPECT_EQ(*registry_.BlockingFind<Protocol<>>("a"), second);
  EXPECT_TRUE(absl::IsUnavailable(registry_.BlockingRegister("b", first)));
}

TEST_F(RegistryTest, FindCanWaitForAName) {
  std::vector<absl::StatusOr<Ref<Service>>> found;
  for (const Duration wait : {Duration(10s), Duration(1h), kForever}) {
    runtime_.Spawn<ScriptActor>([&, wait]() -> Task<> {
      found.push_back(co_await registry_.Find<Service>("service", wait));
    });
  }
  sim_.AdvanceTime(1min);
  ASSERT_EQ(found.size(), 1U);
  EXPECT_TRUE(absl::IsNotFound(found[0].status()));
  const Ref<Service> service = runtime_.Spawn<ServiceActor>(registry_);
  sim_.AdvanceTime(2h);
  ASSERT_EQ(found.size(), 3U);
  EXPECT_EQ(*found[1], service);
  EXPECT_EQ(*found[2], service);
}

TEST(RegistryRaceTest, DeathFreesTheNameAtOnceAndNothingHoldsUpTheExit) {
  ForEachSeed(30, [](Simulation& sim) {
    Runtime runtime = sim.NewRuntime({.loops = 3});
    const Registry registry(runtime);
    for (int i = 0; i < 3; ++i) {
      const auto actor = runtime.Spawn<ScriptActor>();
      EXPECT_TRUE(registry.BlockingRegister("name", actor).ok());
      EXPECT_EQ(*registry.BlockingFind<Protocol<>>("name"), actor);
      actor.Stop();
      EXPECT_TRUE(actor.Join().ok());
    }
    EXPECT_FALSE(registry.BlockingFind<Protocol<>>("name").ok());
    EXPECT_TRUE(runtime.Wait().ok());
    EXPECT_TRUE(absl::IsUnavailable(
        registry.BlockingFind<Protocol<>>("name").status()));
  });
}

}  // namespace
}  // namespace pinwheel
