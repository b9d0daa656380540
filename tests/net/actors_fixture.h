// A connection actor that does as it is told, and a runtime for it.

#ifndef PINWHEEL_TESTS_NET_ACTORS_FIXTURE_H_
#define PINWHEEL_TESTS_NET_ACTORS_FIXTURE_H_

#include <atomic>
#include <chrono>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/net/connection.h"
#include "pinwheel/tests/support/sockets.h"

namespace pinwheel::test {

struct Say {
  std::string line;
};
// Waits for the peer before the next message.
struct SayPatiently {
  std::string line;
};
struct Nap {};
struct Talk : Protocol<Say, SayPatiently, Nap> {};

// What the actors show the test, and the gate with which it holds them up.
struct Scene {
  void Note(std::string event) {
    const std::lock_guard lock(mutex);
    events.push_back(std::move(event));
  }
  std::vector<std::string> Await(size_t count) {
    std::vector<std::string> seen;
    WaitUntil([&] {
      const std::lock_guard lock(mutex);
      return (seen = events).size() >= count;
    });
    return seen;
  }
  Task<> PassGate() {
    ++at_gate;
    while (!gate_open) co_await Sleep(std::chrono::milliseconds(1));
  }
  Ref<Talk> AwaitTalker() {
    WaitUntil([this] { return static_cast<bool>(talker.load()); });
    return talker;
  }

  std::mutex mutex;
  std::vector<std::string> events;
  std::atomic<bool> gate_open = false;
  std::atomic<int> at_gate = 0;
  std::atomic<size_t> count = 0;
  std::atomic<Ref<Talk>> talker;
};

// Echoes lines, except for those that tell it to do something else.
class Talker : public Connection<LineCodec, Talk> {
 public:
  explicit Talker(Scene* scene) : Connection(LineCodec(2000)), scene_(*scene) {}

  void OnOpen() {
    scene_.Note("open");
    scene_.talker = self();
  }
  Task<absl::Status> OnFrame(std::string_view line) {
    if (line == "wait") co_await scene_.PassGate();
    if (line == "throw") throw std::runtime_error("as told");
    if (line == "loop") co_return WriteFrame(std::to_string(self().loop()));
    if (line == "name") co_return WriteFrame(self().ToString());
    if (line == "later") {
      Start([this]() -> Task<absl::Status> {
        co_await scene_.PassGate();
        co_return WriteFrame("at last");
      });
    }
    const absl::Status written = WriteFrame(line);
    if (line == "stop") Stop();
    if (line == "close") Close();
    co_return written;
  }
  absl::Status OnBadInput(const absl::Status& error) {
    return WriteFrame(std::string(error.message()));
  }
  void OnClosed(const absl::Status& status) { scene_.Note(status.ToString()); }

  absl::Status On(Say say) { return WriteFrame(say.line); }
  Task<absl::Status> On(SayPatiently say) {
    co_await OrReturn(co_await stream().CaughtUp());
    EXPECT_LE(stream().unsent(), StreamOptions().high_water);
    co_return WriteFrame(say.line);
  }
  // Keeps the actor busy nearly all the time.
  Task<> On(Nap) {
    self().Send(Nap{});
    co_await Sleep(std::chrono::milliseconds(1));
  }

 private:
  Scene& scene_;
};

class NetActorsFixture : public ::testing::Test {
 protected:
  void AwaitGate() {
    WaitUntil([this] { return scene_.at_gate > 0; });
  }

  Scene scene_;
  Runtime runtime_{{.loops = 2, .shutdown_timeout = kPatience}};
};

}  // namespace pinwheel::test

#endif  // PINWHEEL_TESTS_NET_ACTORS_FIXTURE_H_
