// The forms of WhenAll and WhenAny that take a range and a function.

#include <memory>
#include <ranges>
#include <stdexcept>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/when.h"
#include "tests/loop/fixture.h"

namespace pinwheel {
namespace {

using WhenRangeTest = LoopTest;
using Numbers = std::vector<int>;

// Reads its argument only after it has suspended.
Task<int> SleepFor(const int& milliseconds) {
  co_await Yield();
  co_await Sleep(1ms * milliseconds);
  co_return milliseconds;
}

TEST_F(WhenRangeTest, AllOverlapsTheItemsAndKeepsTheirOrder) {
  RunToEnd([]() -> Task<> {
    const Numbers delays = {30, 10, 20};
    EXPECT_EQ(co_await WhenAll(delays, SleepFor), delays);
  });
  EXPECT_EQ(time_.now, At(1030));
}

TEST_F(WhenRangeTest, AnyGivesTheFirstAndCancelsTheOthers) {
  RunToEnd([]() -> Task<> {
    const Numbers delays = {30, 10, 20};
    const auto [index, value] = co_await WhenAny(delays, SleepFor);
    EXPECT_EQ(index, 1U);
    EXPECT_EQ(value, 10);
  });
  EXPECT_EQ(time_.now, At(1010));
}

TEST_F(WhenRangeTest, AnEmptyRangeGivesNothingForAllAndThrowsForAny) {
  RunToEnd([]() -> Task<> {
    EXPECT_TRUE((co_await WhenAll(Numbers(), SleepFor)).empty());
    EXPECT_THROW(co_await WhenAny(Numbers(), SleepFor), std::invalid_argument);
  });
}

TEST_F(WhenRangeTest, AStoredTaskKeepsTheCapturesOfACoroutineLambda) {
  const auto new_function = [this] {
    return [this, guard = WhenDestroyed([this] { Note("freed"); })](
               int number) -> Task<> {
      co_await Yield();
      Note(std::to_string(number));
    };
  };
  RunToEnd([&]() -> Task<> {
    const Numbers numbers = {1, 2};
    {
      Task all = WhenAll(numbers, new_function());
      Note("all");
      co_await all;
    }
    Task any = WhenAny(numbers, new_function());
    Note("any");
    co_await any;
  });
  EXPECT_EQ(trace_, "all 1 2 freed any 1 freed");
}

TEST_F(WhenRangeTest, AStoredTaskKeepsATemporaryRange) {
  const auto new_range = [this] {
    return std::vector{WhenDestroyed(Named("freed"))};
  };
  const auto use = [this](const std::shared_ptr<void>& /*item*/) -> Task<> {
    co_await Yield();
    Note("used");
  };
  RunToEnd([&]() -> Task<> {
    {
      Task all = WhenAll(new_range(), use);
      co_await all;
    }
    Task any = WhenAny(new_range(), use);
    co_await any;
  });
  EXPECT_EQ(trace_, "used freed used freed");
}

TEST_F(WhenRangeTest, ItemsThatAViewGeneratesMayBeTakenByReference) {
  RunToEnd([]() -> Task<> {
    EXPECT_EQ(co_await WhenAll(std::views::iota(1, 4), SleepFor),
              Numbers({1, 2, 3}));
  });
}

TEST_F(WhenRangeTest, ANamedRangeIsNotCopied) {
  Numbers numbers = {1, 2};
  RunToEnd([&]() -> Task<> {
    co_await WhenAll(numbers, [](int& number) -> Task<> {
      co_await Yield();
      number *= 10;
    });
  });
  EXPECT_EQ(numbers, Numbers({10, 20}));
}

TEST_F(WhenRangeTest, CancellingDestroysTheCoroutinesBeforeTheirCaptures) {
  const Numbers numbers = {1};
  loop_.Start([&] {
    return WhenAll(numbers,
                   [this, guard = WhenDestroyed(Named("captures"))](
                       int /*number*/) -> Task<> {
                     const auto local = WhenDestroyed(Named("locals"));
                     co_await Sleep(1h);
                   });
  });
  loop_.Delay(1s, [&] { loop_.Stop(); });
  EXPECT_EQ(Run(), "locals captures");
}

}  // namespace
}  // namespace pinwheel
