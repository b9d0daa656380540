// Mail between threads: order, sleep and wake-up, closing, and memory.

#include "pinwheel/mailbox/inbox.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "pinwheel/mailbox/outbox.h"
#include "tests/mailbox/mail.h"

namespace pinwheel::mailbox {
namespace {

using InboxTest = MailTest;

// The receiving side. It sleeps with no timeout, so a lost wake-up is a hang.
class Owner final : Waker {
 public:
  ~Owner() { inbox.Release(); }

  // Runs the mail that has come.
  void Deliver() {
    for (Batch batch; inbox.Receive(batch);) {
      if (batch.is_task()) {
        batch.RunTask();
      } else {
        batch.MoveMailTo(queue_);
        while (!queue_.empty()) queue_.Pop().Run();
      }
    }
  }

  void DeliverUntil(size_t count) {
    for (Deliver(); delivered.size() < count; Deliver()) {
      const int seen = wakes;
      if (inbox.BeginSleep()) {
        wakes.wait(seen);
        inbox.EndSleep();
      } else {
        std::this_thread::yield();
      }
    }
  }

  std::atomic<int> wakes = 0;
  Inbox& inbox = Inbox::Open(*this);

 private:
  void Wake() override {
    ++wakes;
    wakes.notify_one();
  }

  LocalQueue queue_;
};

bool Send(Inbox& inbox, OwnedEnvelope envelope) {
  const Inbox::Ticket ticket = inbox.Reserve();
  if (ticket.refused()) return false;
  inbox.Fill(ticket, Batch::OfMail(std::move(envelope)));
  inbox.WakeIfAsleep(ticket);
  return true;
}

void Collect(Outbox& outbox, const Inbox& inbox, OwnedEnvelope envelope) {
  envelope.MoveTo(outbox.Allocate(inbox.index(), envelope->type->bytes));
}

std::vector<uint64_t> CountTo(size_t count) {
  std::vector<uint64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST_F(InboxTest, BatchesComeOutInTicketOrderHoweverTheyAreFilled) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    Owner owner;
    std::vector<std::pair<Inbox::Ticket, uint64_t>> held;
    uint64_t issued = 0;
    delivered.clear();
    while (issued < 500 || !held.empty()) {
      if (held.empty() || (issued < 500 && random() % 2 == 0)) {
        held.emplace_back(owner.inbox.Reserve(), issued++);
        continue;
      }
      const auto chosen = held.begin() + (random() % held.size());
      OwnedEnvelope mail = MakeMail(random(), chosen->second);
      owner.inbox.Fill(chosen->first, random() % 2 == 0
                                          ? Batch::OfMail(std::move(mail))
                                          : Batch::OfTask(std::move(mail)));
      held.erase(chosen);
      owner.Deliver();
      ASSERT_EQ(delivered.size(), held.empty() ? issued : held[0].second);
      ASSERT_EQ(owner.inbox.pending(), !held.empty());
    }
    ASSERT_EQ(delivered, CountTo(500));
  }
}

// Each thread sends only once it has seen the previous send finish.
TEST_F(InboxTest, ASendThatHappensBeforeAnotherIsReceivedFirst) {
  constexpr uint64_t kCount = 3000;
  constexpr uint64_t kThreads = 3;
  Owner owner;
  std::atomic<uint64_t> turn = 0;
  std::vector<std::jthread> senders;
  senders.reserve(kThreads);
  for (uint64_t first = 0; first < kThreads; ++first) {
    senders.emplace_back([&, first] {
      for (uint64_t number = first; number < kCount; number += kThreads) {
        for (uint64_t seen = turn; seen != number; seen = turn) turn.wait(seen);
        Send(owner.inbox, MakeMail(number, number));
        ++turn;
        turn.notify_all();
      }
    });
  }
  owner.DeliverUntil(kCount);
  EXPECT_EQ(delivered, CountTo(kCount));
}

TEST_F(InboxTest, MoreSendersThanLanesLoseNothingAndKeepTheirOrder) {
  constexpr uint64_t kEach = 2000;
  constexpr uint64_t kThreads = 12;
  Owner owner;
  std::vector<std::jthread> senders;
  senders.reserve(kThreads);
  for (uint64_t sender = 0; sender < kThreads; ++sender) {
    senders.emplace_back([&, sender] {
      for (uint64_t i = 0; i < kEach; ++i) {
        Send(owner.inbox, MakeMail(i, (sender * kEach) + i));
      }
    });
  }
  owner.DeliverUntil(kEach * kThreads);
  std::array<uint64_t, kThreads> next = {};
  for (const uint64_t number : delivered) {
    ASSERT_EQ(number % kEach, next.at(number / kEach)++);
  }
}

TEST_F(InboxTest, OnlyTheFirstSenderWakesASleeper) {
  Owner owner;
  Send(owner.inbox, MakeMail(0, 0));
  EXPECT_EQ(owner.wakes, 0);
  EXPECT_FALSE(owner.inbox.BeginSleep());
  owner.Deliver();

  ASSERT_TRUE(owner.inbox.BeginSleep());
  Send(owner.inbox, MakeMail(0, 1));
  Send(owner.inbox, MakeMail(0, 2));
  owner.inbox.EndSleep();
  EXPECT_EQ(owner.wakes, 1);
}

TEST_F(InboxTest, AnUnfilledTicketPreventsSleepAndAQuietClose) {
  Owner owner;
  const Inbox::Ticket ticket = owner.inbox.Reserve();
  EXPECT_FALSE(owner.inbox.BeginSleep());
  EXPECT_FALSE(owner.inbox.CloseUnlessPending());
  owner.inbox.Fill(ticket, {});
  owner.Deliver();
  EXPECT_TRUE(owner.inbox.CloseUnlessPending());
  EXPECT_FALSE(Send(owner.inbox, MakeMail(0, 0)));
}

TEST_F(InboxTest, ClosingUnderFireDestroysEveryPayloadOnce) {
  for (uint64_t round = 0; round < 50; ++round) {
    Owner owner;
    const auto fire = [&] {
      for (int i = 0; i < 500 && Send(owner.inbox, MakeMail(i, i)); ++i) {
      }
    };
    std::jthread first(fire);
    std::jthread second(fire);
    delivered.clear();
    owner.DeliverUntil(round);
    owner.inbox.Close();
    first.join();
    second.join();
    ASSERT_EQ(live_payloads, 0);
  }
}

TEST_F(InboxTest, ARecycledInboxStartsCleanUnderANewTenancy) {
  Inbox* inbox = nullptr;
  uint64_t generation = 0;
  {
    const Owner first;
    inbox = &first.inbox;
    generation = inbox->generation();
    Send(*inbox, MakeMail(0, 1));
  }
  EXPECT_FALSE(Send(*inbox, MakeMail(0, 2)));

  Owner second;
  ASSERT_EQ(&second.inbox, inbox);
  EXPECT_NE(inbox->generation(), generation);
  EXPECT_FALSE(inbox->pending());
  Send(*inbox, MakeMail(0, 3));
  second.Deliver();
  EXPECT_EQ(delivered, std::vector<uint64_t>{3});
}

TEST_F(InboxTest, TrimmingBetweenBurstsLosesNothing) {
  constexpr uint64_t kBurstDepth = 5000;
  constexpr uint64_t kBursts = 6;
  Owner owner;
  std::atomic<uint64_t> sent = 0;
  const std::jthread sender([&] {
    for (uint64_t number = 0; number < kBurstDepth * kBursts; ++number) {
      const Inbox::Ticket ticket = owner.inbox.Reserve();
      owner.inbox.SampleDepth(ticket);
      owner.inbox.Fill(ticket,
                       Batch::OfMail(OwnedEnvelope::OfTask(Plain{number})));
      ++sent;
    }
  });
  while (delivered.size() < kBurstDepth * kBursts) {
    const uint64_t goal =
        std::min(delivered.size() + kBurstDepth, kBurstDepth * kBursts);
    while (sent < goal) std::this_thread::yield();
    owner.Deliver();
    owner.inbox.Trim();
  }
  EXPECT_EQ(delivered, CountTo(kBurstDepth * kBursts));
}

TEST_F(InboxTest, AnOutboxKeepsTheOrderForEachDestination) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    std::array<Owner, 3> owners;
    std::array<uint64_t, 3> counts = {};
    Outbox outbox;
    for (int step = 0; step < 1000; ++step) {
      const size_t to = random() % owners.size();
      Collect(outbox, owners[to].inbox, MakeMail(random(), counts[to]++));
      if (random() % (1 + (seed * seed)) == 0) outbox.Publish();
    }
    outbox.Publish();
    for (size_t to = 0; to < owners.size(); ++to) {
      delivered.clear();
      owners[to].Deliver();
      ASSERT_EQ(delivered, CountTo(counts[to]));
    }
  }
}

TEST_F(InboxTest, AFullPageTakesEarlierMailForOthersAlong) {
  Owner quiet;
  Owner busy;
  Outbox outbox;
  Collect(outbox, quiet.inbox, MakeMail(0, 0));
  EXPECT_FALSE(quiet.inbox.pending());
  while (!busy.inbox.pending()) Collect(outbox, busy.inbox, MakeMail(0, 0));
  EXPECT_TRUE(quiet.inbox.pending());
}

TEST_F(InboxTest, MailForAClosedInboxIsDroppedAndMaySendMore) {
  Owner open;
  Owner closed;
  closed.inbox.Close();
  Outbox outbox;
  const auto report = [&](Outbox* via) {
    Collect(*via, open.inbox, MakeMail(0, 9));
  };
  using Reporter = std::unique_ptr<Outbox, decltype(report)>;
  Collect(outbox, closed.inbox,
          OwnedEnvelope::OfTask([reporter = Reporter(&outbox, report)] {}));
  outbox.Publish();
  open.Deliver();
  EXPECT_EQ(delivered, std::vector<uint64_t>{9});
}

TEST_F(InboxTest, TheDepthObserverMaySendAndPublish) {
  Owner first;
  Owner second;
  Outbox outbox;
  static std::function<void()> once;
  once = [&] {
    Collect(outbox, second.inbox, MakeMail(0, 1));
    outbox.Publish();
    Collect(outbox, second.inbox, MakeMail(0, 2));
  };
  outbox.set_depth_observer([](uint32_t, uint64_t) {
    if (once) std::exchange(once, nullptr)();
  });
  Collect(outbox, first.inbox, MakeMail(0, 0));
  outbox.Publish();
  first.Deliver();
  second.Deliver();
  EXPECT_EQ(delivered, CountTo(3));
}

}  // namespace
}  // namespace pinwheel::mailbox
