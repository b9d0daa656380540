#include "pinwheel/actors/patterns/topic.h"

#include <array>
#include <numeric>
#include <vector>

#include "gtest/gtest.h"
#include "pinwheel/testing/seeds.h"
#include "pinwheel/testing/simulation.h"

namespace pinwheel {
namespace {

using namespace std::chrono_literals;

// Counts the copies that are made on the topic's own loop, number 0.
struct News {
  explicit News(int number) : number(number) {}
  News(News&&) = default;
  News(const News& other) : number(other.number) {
    if (EventLoop::Current() == topic_loop) ++copies_at_topic;
  }

  static inline EventLoop* topic_loop = nullptr;
  static inline int copies_at_topic = 0;
  int number;
};

using Numbers = std::vector<int>;

Numbers CountTo(int count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

class ReaderActor : public Actor<Protocol<News>> {
 public:
  explicit ReaderActor(Numbers* read, Duration time = 0s)
      : read_(*read), time_(time) {}

  Task<> On(News news) {
    read_.push_back(news.number);
    if (time_ > 0s) co_await Sleep(time_);
  }

 private:
  Numbers& read_;
  const Duration time_;
};

class PublisherActor : public Actor<> {
 public:
  PublisherActor(Recipient<News> topic, int count, int* published) {
    Start([=]() -> Task<absl::Status> {
      for (; *published < count; ++*published) {
        co_await OrReturn(co_await topic.Push(News(*published)));
      }
      co_return absl::OkStatus();
    });
  }
};

class TopicTest : public ::testing::Test {
 protected:
  // One reader keeps up, and one takes a second for each message.
  AnyRef PublishToFastAndSlow(IfSlow if_slow) {
    const auto slow = runtime_.Spawn<ReaderActor>(
        {.loop = 1, .mailbox_limit = 8}, &slow_read_, 1s);
    topic_.Send(Subscribe<News>{slow, if_slow});
    topic_.Send(Subscribe<News>{
        runtime_.Spawn<ReaderActor>({.loop = 1}, &read_), if_slow});
    runtime_.Spawn<PublisherActor>({.loop = 2}, topic_, kCount, &published_);
    sim_.AdvanceTime(500ms);
    return slow;
  }

  TopicStats Stats() { return *topic_.BlockingAsk(GetTopicStats{}); }

  static constexpr int kCount = 4000;
  Numbers read_;
  Numbers slow_read_;
  int published_ = 0;
  Simulation sim_;
  Runtime runtime_ = sim_.NewRuntime({.loops = 3});
  const Ref<Topic<News>> topic_ = runtime_.Spawn<TopicActor<News>>({.loop = 0});
};

TEST_F(TopicTest, AMessageCrossesToEachLoopOnce) {
  std::array<Numbers, 100> read;
  for (int i = 0; i < 100; ++i) {
    topic_.Send(Subscribe<News>{
        runtime_.Spawn<ReaderActor>({.loop = 1 + (i % 2)}, &read[i])});
  }
  News::topic_loop = &runtime_.loop(0);
  News::copies_at_topic = 0;
  for (int i = 0; i < 3; ++i) topic_.Send(News(i));
  sim_.RunUntilIdle();
  News::topic_loop = nullptr;
  EXPECT_EQ(News::copies_at_topic, 3 * 2);
  for (const Numbers& numbers : read) EXPECT_EQ(numbers, CountTo(3));
}

TEST_F(TopicTest, ASubscriptionEndsWithItsActor) {
  const auto reader = runtime_.Spawn<ReaderActor>(&read_);
  EXPECT_TRUE(topic_.BlockingAsk(Subscribe<News>{reader}).ok());
  EXPECT_EQ(Stats().subscribers, 1U);
  reader.Stop();
  topic_.Send(Subscribe<News>{reader});
  topic_.Send(Subscribe<News>{});
  topic_.Send(Unsubscribe{});
  sim_.RunUntilIdle();
  EXPECT_EQ(Stats().subscribers, 0U);
}

TEST_F(TopicTest, ByDefaultASlowSubscriberSlowsThePublisherAndMissesNothing) {
  PublishToFastAndSlow(Subscribe<News>().if_slow);
  EXPECT_LT(published_, kCount);
  sim_.AdvanceTime(2h);
  EXPECT_EQ(read_, CountTo(kCount));
  EXPECT_EQ(slow_read_, CountTo(kCount));
}

TEST_F(TopicTest, ASubscriberAtTheHardLimitCostsTheOthersNothing) {
  Runtime runtime =
      sim_.NewRuntime({.loops = 1, .mailbox_limit = 8, .hard_limit = 100});
  const auto topic = runtime.Spawn<TopicActor<News>>();
  const auto stuck = runtime.Spawn<ReaderActor>(&slow_read_, 1h);
  topic.Send(Subscribe<News>{stuck});
  topic.Send(Subscribe<News>{runtime.Spawn<ReaderActor>(&read_)});
  for (int i = 0; i < 200; ++i) {
    topic.Send(News(i));
    sim_.RunUntilIdle();
  }
  EXPECT_EQ(read_, CountTo(200));
  const TopicStats stats = topic.BlockingAsk(GetTopicStats{}).value();
  EXPECT_EQ(stats.subscribers, 2U);
  EXPECT_GT(stats.skipped, 0U);
  stuck.Stop();
}

TEST_F(TopicTest, ASlowSubscriberCanBeSkipped) {
  PublishToFastAndSlow(IfSlow::kSkip);
  EXPECT_EQ(read_, CountTo(kCount));
  sim_.AdvanceTime(1min);
  EXPECT_LE(slow_read_.size(), 10U);
  EXPECT_EQ(Stats().skipped + slow_read_.size(), size_t{kCount});
  topic_.Send(News(-1));
  sim_.AdvanceTime(2s);
  EXPECT_EQ(slow_read_.back(), -1);
}

TEST_F(TopicTest, ASlowSubscriberCanBeStopped) {
  EXPECT_FALSE(PublishToFastAndSlow(IfSlow::kStop).alive());
  EXPECT_EQ(read_, CountTo(kCount));
  EXPECT_EQ(Stats().stopped, 1U);
  EXPECT_EQ(Stats().subscribers, 1U);
  EXPECT_NE(sim_.log().at(0).find("a slow subscriber"), std::string::npos);
}

TEST(TopicRaceTest, EachGetsWhatWasPublishedWhileItWasSubscribed) {
  ForEachSeed(30, [](Simulation& sim) {
    constexpr size_t kReaders = 8;
    std::array<Numbers, kReaders> read;
    std::array<Numbers, kReaders> expected;
    std::array<bool, kReaders> subscribed = {};
    std::array<Recipient<News>, kReaders> readers;
    Runtime runtime = sim.NewRuntime({.loops = 3});
    for (size_t i = 0; i < kReaders; ++i) {
      readers[i] = runtime.Spawn<ReaderActor>(&read[i]);
    }
    const auto topic = runtime.Spawn<TopicActor<News>>();
    for (int step = 0; step < 100; ++step) {
      const size_t chosen = sim.Random(kReaders);
      subscribed[chosen] = sim.Random(3) != 0;
      subscribed[chosen] ? topic.Send(Subscribe<News>{readers[chosen]})
                         : topic.Send(Unsubscribe{readers[chosen]});
      topic.Send(News(step));
      for (size_t i = 0; i < kReaders; ++i) {
        if (subscribed[i]) expected[i].push_back(step);
      }
      sim.RunBriefly();
    }
    runtime.Shutdown();
    EXPECT_TRUE(runtime.Wait().ok());
    EXPECT_EQ(read, expected);
  });
}

}  // namespace
}  // namespace pinwheel
