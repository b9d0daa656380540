// What the scenarios share: seeded choices, and an account of every message.

#ifndef PINWHEEL_TESTS_TESTING_SCENARIOS_SUPPORT_H_
#define PINWHEEL_TESTS_TESTING_SCENARIOS_SUPPORT_H_

#include <cstdint>
#include <deque>
#include <initializer_list>
#include <memory>

#include "gtest/gtest.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/testing/seeds.h"

namespace pinwheel::scenario {

inline constexpr uint64_t kSeeds = 1000;
inline constexpr int kLoops = 3;

inline bool OneIn(Simulation& sim, int odds) { return sim.Random(odds) == 0; }
inline int AnyLoop(Simulation& sim) {
  return static_cast<int>(sim.Random(kLoops));
}
template <typename T>
T OneOf(Simulation& sim, std::initializer_list<T> choices) {
  return choices.begin()[sim.Random(choices.size())];
}
template <typename Container>
auto& AnyOf(Simulation& sim, Container& items) {
  return items[sim.Random(items.size())];
}
// Zero, or short enough to race with mail.
inline Duration AMoment(Simulation& sim) {
  return std::chrono::milliseconds(OneOf(sim, {0, 0, 1, 3}));
}

// Proves that nothing vanishes: each message is destroyed, and was either
// handled once or counted as a dead letter.
class Ledger {
 public:
  struct Entry {
    bool sent = true;
    bool handled = false;
    bool destroyed = false;
  };
  struct Destroy {
    void operator()(Entry* entry) const { entry->destroyed = true; }
  };
  // Travels in a message.
  using Token = std::unique_ptr<Entry, Destroy>;

  Token Issue() { return Token(&entries_.emplace_back()); }

  static void Handle(const Token& token) {
    ASSERT_TRUE(token) << "a message was handled after it had been moved from";
    EXPECT_FALSE(token->handled) << "a message was handled twice";
    token->handled = true;
  }

  uint64_t lost() const {
    uint64_t lost = 0;
    for (const Entry& entry : entries_) lost += entry.sent && !entry.handled;
    return lost;
  }

  void ExpectBalanced() const {
    for (const Entry& entry : entries_) {
      ASSERT_TRUE(entry.destroyed) << "a message is still somewhere";
    }
    EXPECT_EQ(DeadLetterCount() - dead_letters_before_, lost());
  }

 private:
  std::deque<Entry> entries_;
  const uint64_t dead_letters_before_ = DeadLetterCount();
};

// A push that fails, or is cancelled, has sent nothing.
template <typename P, typename M>
Task<absl::Status> Push(Ref<P> to, M message) {
  Ledger::Entry& entry = *message.token;
  entry.sent = false;
  const absl::Status status = co_await to.Push(std::move(message));
  entry.sent = status.ok();
  co_return status;
}

}  // namespace pinwheel::scenario

#endif  // PINWHEEL_TESTS_TESTING_SCENARIOS_SUPPORT_H_
