#include "pinwheel/loop/backoff.h"

#include <climits>
#include <set>

#include "gtest/gtest.h"
#include "tests/loop/fixture.h"

namespace pinwheel {
namespace {

class BackoffTest : public LoopTest {
 protected:
  void ExpectJitterBelow(Duration most, Backoff backoff, int failures) {
    std::set<Duration> delays;
    for (int i = 0; i < 50; ++i) delays.insert(backoff.Delay(failures, loop_));
    EXPECT_GT(delays.size(), 1U);
    EXPECT_GE(*delays.begin(), most / 2);
    EXPECT_LE(*delays.rbegin(), most);
  }
};

TEST_F(BackoffTest, DoublesUpToTheLongestDelay) {
  const Backoff backoff = {.first = 10ms, .longest = 50ms};
  ExpectJitterBelow(10ms, backoff, 0);
  ExpectJitterBelow(40ms, backoff, 2);
  ExpectJitterBelow(50ms, backoff, 3);
}

TEST_F(BackoffTest, TheLongestDelayLimitsTheFirstToo) {
  ExpectJitterBelow(1s, {.first = 1h, .longest = 1s}, 0);
}

TEST_F(BackoffTest, DoesNotOverflow) {
  ExpectJitterBelow(kForever, {.longest = kForever}, INT_MAX);
}

TEST_F(BackoffTest, ZeroOrNegativeSettingsGiveAlmostNoDelay) {
  for (const Duration setting : {0ns, -1ns}) {
    const Backoff backoff = {.first = setting, .longest = setting};
    EXPECT_GE(backoff.Delay(5, loop_), 0ns);
    EXPECT_LT(backoff.Delay(5, loop_), 1us);
  }
}

}  // namespace
}  // namespace pinwheel
