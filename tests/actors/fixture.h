// A runtime on real threads, a journal of what happened on it, and an actor
// that does whatever a test tells it to.

#ifndef PINWHEEL_TESTS_ACTORS_FIXTURE_H_
#define PINWHEEL_TESTS_ACTORS_FIXTURE_H_

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/actors/event.h"
#include "pinwheel/loop/log.h"

namespace pinwheel {

using std::chrono_literals::operator""h;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

using Code = absl::StatusCode;
using Strings = std::vector<std::string>;

// Only a broken run waits this long.
inline constexpr Duration kLong = 120s;

class Journal {
 public:
  void Add(std::string entry) {
    const std::lock_guard lock(mutex_);
    entries_.push_back(std::move(entry));
    changed_.notify_all();
  }
  // Removes and returns all entries, once there are at least `count`.
  Strings Take(size_t count = 0) {
    std::unique_lock lock(mutex_);
    EXPECT_TRUE(changed_.wait_for(lock, kLong,
                                  [&] { return entries_.size() >= count; }));
    return std::exchange(entries_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  Strings entries_;
};

// Each test begins with these empty.
inline Journal journal;
inline Journal logs;

// Mail that was sent before a note is ahead of what its reader sends.
inline void Note(std::string entry) {
  EventLoop::PublishMail();
  journal.Add(std::move(entry));
}
inline std::string CodeOf(const absl::Status& status) {
  return absl::StatusCodeToString(status.code());
}

class Puppet;

// Notes its text.
struct Say {
  std::string text;
};
struct Echo {
  using Reply = int;
  int value = 0;
};
struct Do {
  using Reply = void;
  std::function<void(Puppet&)> action;
};
// Keeps the actor busy until the coroutine ends.
struct Await {
  using Reply = void;
  std::function<Task<>(Puppet&)> action;
};
// Keeps its responder.
struct Hold {
  using Reply = int;
};
struct Throw {
  using Reply = int;
};
// A one-way handler returns this error.
struct Crash {
  std::string why = "crash";
};
struct Play : Protocol<Say, Echo, Do, Await, Hold, Throw, Crash> {};

// With a name, it notes "+name" when it starts and "-name" when it stops.
class Puppet : public Actor<Play> {
 public:
  using Start = std::function<Task<absl::Status>(Puppet&)>;

  explicit Puppet(std::string name = "", Start start = nullptr)
      : name_(std::move(name)), start_(std::move(start)) {}

  Task<absl::Status> OnStart() {
    if (start_) co_await OrReturn(co_await start_(*this));
    if (!name_.empty()) Note("+" + name_);
    co_return absl::OkStatus();
  }
  void OnStop(const absl::Status& /*reason*/) {
    if (!name_.empty()) Note("-" + name_);
  }
  bool Accepts(const Say& /*say*/) const { return listening; }

  void On(Say say) { Note(std::move(say.text)); }
  int On(Echo echo) { return echo.value + ++echoes - 1; }
  void On(const Do& order) { order.action(*this); }
  Task<> On(const Await& order) { return order.action(*this); }
  void On(Hold, Responder<int> responder) { held = std::move(responder); }
  int On(Throw) { throw std::runtime_error("thrown"); }
  absl::Status On(Crash crash) { return absl::DataLossError(crash.why); }

  void Run(std::function<Task<>()> task) { ActorBase::Start(std::move(task)); }
  using Actor::self;
  using ActorBase::After, ActorBase::Every, ActorBase::WhenIdle;
  using ActorBase::Cancel, ActorBase::Unstash, ActorBase::RunInTurn;
  using ActorBase::congested, ActorBase::WhenUncongested, ActorBase::TryRunNow;
  using ActorBase::loop, ActorBase::runtime, ActorBase::parent;
  using ActorBase::Spawn, ActorBase::Supervise, ActorBase::SetSupervision;
  using ActorBase::Stop, ActorBase::Fail, ActorBase::Watch, ActorBase::Link;

  Event gate;
  Responder<int> held;
  bool listening = true;
  int echoes = 0;

 private:
  std::string name_;
  Start start_;
};

// Each of these blocks until the actor has done it.
inline void In(Ref<Play> actor, std::function<void(Puppet&)> action) {
  EXPECT_EQ(actor.BlockingAsk(Do{std::move(action)}, kLong), absl::OkStatus());
}
inline void AwaitIn(Ref<Play> actor, std::function<Task<>(Puppet&)> action) {
  EXPECT_EQ(actor.BlockingAsk(Await{std::move(action)}, kLong),
            absl::OkStatus());
}
inline void Settle(Ref<Play> actor) {
  In(actor, [](Puppet&) {});
}

// Keeps an actor suspended in a handler, with its loop free, until Resume.
class Suspension {
 public:
  explicit Suspension(Ref<Play> actor) {
    In(actor, [this](Puppet& self) {
      gate_ = &self.gate;
      loop_ = self.loop().handle();
      self.gate.Reset();
      self.self().SendUrgent(Await{[this](Puppet& busy) -> Task<> {
        entered_.Add("");
        co_await busy.gate.Wait();
      }});
    });
    entered_.Take(1);
  }
  // The actor must not have stopped.
  void Resume() {
    loop_.Execute([gate = gate_] { gate->Set(); });
  }

 private:
  Journal entered_;
  Event* gate_ = nullptr;
  LoopHandle loop_;
};

// Holds a loop's thread in a task, for a scope.
class Blockade {
 public:
  explicit Blockade(EventLoop& loop) {
    loop.Execute([this, lifted = lift_.get_future()] {
      entered_.Add("");
      lifted.wait();
    });
    entered_.Take(1);
  }
  ~Blockade() { lift_.set_value(); }

 private:
  Journal entered_;
  std::promise<void> lift_;
};

// Notes its text when its last copy is destroyed.
inline std::shared_ptr<void> Witness(std::string text) {
  return {nullptr, [text = std::move(text)](void*) { Note(text); }};
}

class ActorTest : public ::testing::Test {
 protected:
  explicit ActorTest(RuntimeOptions options = {.loops = 3})
      : runtime_(Patient(options)) {
    journal.Take();
    logs.Take();
    SetLogSink(
        [](Severity, std::string_view text) { logs.Add(std::string(text)); });
  }
  ~ActorTest() override {
    runtime_.Shutdown();
    EXPECT_EQ(runtime_.Wait().code(), expected_end_);
    SetLogSink(nullptr);
  }

  static RuntimeOptions Patient(RuntimeOptions options) {
    options.shutdown_timeout = kLong;
    return options;
  }
  Ref<Play> On(int loop, std::string name = "") {
    return runtime_.Spawn<Puppet>({.loop = loop}, std::move(name));
  }
  uint64_t dead_letters() const { return DeadLetterCount() - dead_before_; }

  Runtime runtime_;
  Code expected_end_ = Code::kOk;

 private:
  const uint64_t dead_before_ = DeadLetterCount();
};

}  // namespace pinwheel

#endif  // PINWHEEL_TESTS_ACTORS_FIXTURE_H_
