// The single-threaded queues, each against a std::deque, and the pool.

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <memory>
#include <random>
#include <stdexcept>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "pinwheel/mailbox/local_queue.h"
#include "pinwheel/mailbox/type_name.h"
#include "tests/mailbox/mail.h"

namespace pinwheel::mailbox {
namespace {

using QueueTest = MailTest;

void Push(LocalQueue& queue, OwnedEnvelope envelope) {
  envelope.MoveTo(queue.Allocate(envelope->type->bytes));
}

void ExpectJustDelivered(std::deque<uint64_t>& model) {
  ASSERT_EQ(delivered, std::vector{model.front()});
  delivered.clear();
  model.pop_front();
}

// One to four envelopes, which always fit.
Page* RandomPage(std::mt19937_64& random, std::deque<uint64_t>& model) {
  auto* page = new Page;
  page->end = page->begin();
  for (uint64_t count = 1 + (random() % 4); count > 0; --count) {
    OwnedEnvelope envelope = MakeMail(random(), model.emplace_back(random()));
    envelope.MoveTo(
        std::exchange(page->end, page->end + envelope->type->bytes));
  }
  return page;
}

TEST_F(QueueTest, LocalQueueIsFirstInFirstOut) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    LocalQueue queue;
    std::deque<uint64_t> model;
    // Some seeds keep the queue nearly empty, and others let it grow.
    const uint64_t pops = 40 + (seed * 2);
    for (int step = 0; step < 2000 && !HasFailure(); ++step) {
      ASSERT_EQ(queue.empty(), model.empty());
      const uint64_t choice = random() % 100;
      if (choice >= 97) {
        queue.Append(RandomPage(random, model));
      } else if (choice >= pops) {
        Push(queue, MakeMail(random(), model.emplace_back(random())));
      } else if (!model.empty()) {
        queue.Pop().Run();
        ExpectJustDelivered(model);
      }
    }
  }
}

TEST_F(QueueTest, EnvelopeListTakesEnvelopesAtEitherEnd) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    EnvelopeList list;
    std::deque<uint64_t> model;
    for (int step = 0; step < 1000 && !HasFailure(); ++step) {
      ASSERT_EQ(list.empty(), model.empty());
      const uint64_t choice = random() % 8;
      if (choice == 0) {
        list.PushFront(MakeMail(random(), model.emplace_front(random())));
      } else if (choice == 1) {
        list.PushBack(MakeMail(random(), model.emplace_back(random())));
      } else if (choice == 2) {
        EnvelopeList other;
        for (uint64_t count = random() % 4; count > 0; --count) {
          other.PushFront(MakeMail(random(), model.emplace_front(random())));
        }
        list.Prepend(other);
        ASSERT_TRUE(other.empty());
      } else if (!model.empty()) {
        list.PopFront().Run();
        ExpectJustDelivered(model);
      }
    }
  }
}

TEST_F(QueueTest, ARunningEnvelopeSurvivesTheQueueGrowing) {
  LocalQueue queue;
  Push(queue, OwnedEnvelope::OfTask([&queue, mail = Tracked<64>(7)] {
         for (int i = 0; i < 5000; ++i)
           Push(queue, OwnedEnvelope::OfTask([] {}));
         mail();
       }));
  queue.Pop().Run();
  EXPECT_EQ(delivered, std::vector<uint64_t>{7});
}

TEST_F(QueueTest, ClearDropsWhatDestructorsAdd) {
  LocalQueue queue;
  const auto push_more = [](LocalQueue* into) { Push(*into, MakeMail(0, 1)); };
  using Pusher = std::unique_ptr<LocalQueue, decltype(push_more)>;
  Push(queue, OwnedEnvelope::OfTask([pusher = Pusher(&queue)] {}));
  queue.Clear();
  EXPECT_TRUE(queue.empty());
  EXPECT_EQ(live_payloads, 0);
  EXPECT_TRUE(delivered.empty());
}

TEST_F(QueueTest, APayloadThatThrowsWhenRunIsStillDestroyed) {
  OwnedEnvelope envelope = OwnedEnvelope::OfTask(
      [mail = Tracked<1>(1)] { throw std::runtime_error("broken"); });
  EXPECT_THROW(envelope.Run(), std::runtime_error);
  EXPECT_FALSE(envelope);
  EXPECT_EQ(live_payloads, 0);
}

TEST_F(QueueTest, AMoveThatThrowsLeavesNoHalfRecord) {
  struct Stubborn {
    Stubborn() = default;
    Stubborn(const Stubborn& /*other*/) { throw std::runtime_error("no"); }
    void operator()() const {}
  };
  LocalQueue queue;
  const auto allocate = [&] {
    return queue.Allocate(Payload<Stubborn>::kBytes);
  };
  EXPECT_THROW(
      Payload<Stubborn>::Build(kTaskType<Stubborn>, 0, Stubborn(), allocate),
      std::runtime_error);
  EXPECT_TRUE(queue.empty());
}

// Blocks are allocated on one thread and freed on the next, which then exits.
TEST(PoolTest, BlocksNeverOverlapAsTheyPassBetweenThreads) {
  struct Block {
    char* memory;
    size_t bytes;
    char mark;
  };
  std::mt19937_64 random(1);
  std::vector<Block> blocks;
  const auto free_all = [&] {
    for (const Block& block : std::exchange(blocks, {})) {
      const std::string expected(block.bytes, block.mark);
      ASSERT_EQ(std::string_view(block.memory, block.bytes), expected);
      Pool::Free(block.memory, block.bytes);
    }
  };
  const auto allocate_many = [&] {
    for (int i = 0; i < 4000; ++i) {
      const size_t sizes[] = {24, 25, kPageBytes, 1 + (random() % 2200)};
      const size_t bytes = sizes[random() % 4];
      auto* memory = static_cast<char*>(Pool::Allocate(bytes));
      ASSERT_EQ(reinterpret_cast<uintptr_t>(memory) %
                    std::min<size_t>(16, std::bit_floor(bytes)),
                0U);
      blocks.push_back({memory, bytes, static_cast<char>(random())});
      std::memset(memory, blocks.back().mark, bytes);
    }
  };
  for (int round = 0; round < 6; ++round) {
    std::thread([&] {
      free_all();
      allocate_many();
    }).join();
  }
  free_all();
}

struct Hidden {};

TEST(TypeNameTest, NamesAType) {
  EXPECT_EQ(TypeName<int>(), "int");
  EXPECT_EQ(TypeName<Plain>(), "pinwheel::mailbox::Plain");
  EXPECT_TRUE(TypeName<Hidden>().ends_with("Hidden"));
}

}  // namespace
}  // namespace pinwheel::mailbox
