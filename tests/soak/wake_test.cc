// Bursts of numbered messages between loops, with pauses aimed at the moment in
// which the receiver falls asleep. Only the holder of a baton sends, and no
// timer runs, so a lost wake-up stops a baton for good. PINWHEEL_MESSAGES sets
// the count.

#include <array>
#include <chrono>
#include <cstdio>
#include <future>
#include <thread>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/tests/support/sockets.h"
#include "tests/soak/size.h"

namespace pinwheel::soak {
namespace {

using namespace std::chrono_literals;

constexpr int kMaxLoops = 3;

struct Numbered {
  int from;
  uint64_t number;
};
struct Baton {
  int hops;
  std::promise<void> finished;
};
struct Racing : Protocol<Numbered, Baton> {};

// Row n belongs to loop n, until the batons are in.
using Counts = std::array<std::array<uint64_t, kMaxLoops>, kMaxLoops>;

struct Track {
  int loops;
  std::array<Ref<Racing>, kMaxLoops> runners;
  Counts sent = {};
  Counts received = {};
  std::atomic<uint64_t> out_of_order = 0;
};

class Runner : public Actor<Racing> {
 public:
  Runner(Track* track, int number) : track_(*track), number_(number) {}

  void On(Numbered message) {
    if (message.number != ++track_.received[number_][message.from]) {
      ++track_.out_of_order;
    }
  }

  void On(Baton baton) {
    if (baton.hops-- == 0) return baton.finished.set_value();
    const int next = (number_ + 1 + Below(track_.loops - 1)) % track_.loops;
    // From one message, which travels inside a batch, to more than a page.
    for (int count = 1 + Below(1 << Below(11)); count > 0; --count) {
      track_.runners[next].Send(
          Numbered{number_, ++track_.sent[number_][next]});
    }
    if (Below(4) != 0) EventLoop::PublishMail();
    Pause();
    track_.runners[next].Send(std::move(baton));
  }

 private:
  int Below(int limit) { return static_cast<int>(loop().Random() % limit); }

  void Pause() {
    if (Below(64) == 0) return std::this_thread::sleep_for(100us);
    const TimePoint end =
        loop().RefreshNow() + Duration(Below(64 << Below(10)));
    while (loop().RefreshNow() < end) {
    }
  }

  Track& track_;
  int number_;
};

uint64_t Sum(const Counts& counts) {
  uint64_t sum = 0;
  for (const auto& row : counts) {
    for (const uint64_t count : row) sum += count;
  }
  return sum;
}

void Race(const RuntimeOptions& options) {
  const uint64_t messages = SizeFrom("PINWHEEL_MESSAGES", 200'000) / 2;
  Track track = {.loops = options.loops};
  Runtime runtime(options);
  for (int loop = 0; loop < track.loops; ++loop) {
    track.runners[loop] = runtime.Spawn<Runner>({.loop = loop}, &track, loop);
  }
  // With several batons senders race, but one may cover another's lost wake-up.
  for (int lap = 0; Sum(track.sent) < messages; ++lap) {
    const int batons = lap % 4 == 3 ? track.loops : 1;
    std::array<std::future<void>, kMaxLoops> ends;
    for (int i = 0; i < batons; ++i) {
      Baton baton = {.hops = 50};
      ends[i] = baton.finished.get_future();
      track.runners[i].Send(std::move(baton));
    }
    for (int i = 0; i < batons; ++i) {
      ASSERT_EQ(ends[i].wait_for(test::kPatience), std::future_status::ready);
      ends[i].get();  // Throws if the baton was dropped.
    }
    ASSERT_EQ(track.out_of_order, 0);
    ASSERT_EQ(Sum(track.received), Sum(track.sent));
  }
  uint64_t sleeps = 0;
  for (int loop = 0; loop < track.loops; ++loop) {
    sleeps += runtime.loop(loop).stats().sleeps.get();
  }
  EXPECT_GT(sleeps, 0);
  std::puts(
      absl::StrCat(Sum(track.sent), " messages, ", sleeps, " sleeps").c_str());
}

TEST(Wake, NoneIsLostAmongThreeLoopsThatNeverSpin) {
  Race({.loops = 3, .loop = {.spin_time = 0us}});
}

TEST(Wake, NoneIsLostBetweenTwoLoopsThatSpin) {
  Race({.loops = 2, .loop = {.spin_time = 4us}});
}

}  // namespace
}  // namespace pinwheel::soak
