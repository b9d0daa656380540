#include "pinwheel/loop/watchdog/watchdog.h"

#include <filesystem>
#include <fstream>
#include <latch>
#include <thread>

#include "gtest/gtest.h"
#include "pinwheel/loop/submit.h"
#include "pinwheel/tests/support/sockets.h"
#include "tests/loop/fixture.h"

namespace pinwheel {
namespace {

using test::WaitUntil;

// How often the watchdog's thread has gone to sleep, once it has its name.
std::string WatchdogSleeps() {
  for (const auto& task :
       std::filesystem::directory_iterator("/proc/self/task")) {
    std::ifstream status(task.path() / "status");
    std::string line;
    if (!std::getline(status, line) || !line.ends_with("pinwheel-watch")) {
      continue;
    }
    while (std::getline(status, line)) {
      if (line.starts_with("voluntary_ctxt_switches")) return line;
    }
  }
  return "";
}

class WatchdogTest : public ::testing::Test {
 protected:
  WatchdogTest() {
    SetLogSink([](Severity, std::string_view) {});
    for (EventLoop& loop : loops_) {
      loop.KeepAlive(true);
      threads_.emplace_back([&loop] { loop.Run(); });
    }
  }
  ~WatchdogTest() override {
    for (EventLoop& loop : loops_) loop.Stop();
    SetLogSink(nullptr);
  }

  // A watchdog that polled would wake a hundred times in each try.
  static void WaitUntilTheWatchdogRests() {
    WaitUntil([] {
      const std::string before = WatchdogSleeps();
      std::this_thread::sleep_for(100ms);
      return !before.empty() && WatchdogSleeps() == before;
    });
  }

  // Holds loop 1 until it has been reported, and gives the report.
  std::string Stall() {
    std::latch release(1);
    std::latch held(1);
    auto done = Submit(loops_[1], [&] {
      held.count_down();
      release.wait();
    });
    held.wait();
    std::string report;
    WaitUntil([&] { return !(report = watchdog_.state(1).report).empty(); });
    release.count_down();
    done.wait();
    WaitUntil([&] { return watchdog_.state(1).report.empty(); });
    return report;
  }

  EventLoop loops_[2];
  Watchdog watchdog_{{&loops_[0], &loops_[1]}, 8ms};
  std::vector<std::jthread> threads_;
};

TEST_F(WatchdogTest, ReportsATaskThatHasNotReturned) {
  EXPECT_EQ(Stall(),
            "loop 1 has been held for more than 8ms by a task, timer or I/O "
            "callback of no actor");
  EXPECT_GE(watchdog_.state(1).stalls, 1);
}

TEST_F(WatchdogTest, RestsWhileTheLoopsSleepAndMissesNothingAfterwards) {
  for (int round = 0; round < 2; ++round) {
    WaitUntilTheWatchdogRests();
    EXPECT_NE(Stall(), "");
  }
}

TEST_F(WatchdogTest, AWakeUpAsItGoesToRestIsNotLost) {
  for (int round = 0; round < 30; ++round) {
    std::this_thread::sleep_for(round * 100us);
    EXPECT_NE(Stall(), "");
  }
}

TEST_F(WatchdogTest, ASleepingLoopIsNotStalled) {
  WaitUntilTheWatchdogRests();
  const uint64_t before = watchdog_.state(0).stalls;
  Stall();
  EXPECT_EQ(watchdog_.state(0).stalls, before);
}

}  // namespace
}  // namespace pinwheel
