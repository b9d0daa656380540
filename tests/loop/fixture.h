// A loop on a clock that the test controls, and a trace of what ran on it.

#ifndef PINWHEEL_TESTS_LOOP_FIXTURE_H_
#define PINWHEEL_TESTS_LOOP_FIXTURE_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "pinwheel/loop/event_loop.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/loop/task.h"

namespace pinwheel {

using std::chrono_literals::operator""h;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""ns;
using std::chrono_literals::operator""s;
using std::chrono_literals::operator""us;

using Action = std::function<void()>;
using Strings = std::vector<std::string>;

inline TimePoint At(int64_t milliseconds) {
  return TimePoint(std::chrono::milliseconds(milliseconds));
}

// Real descriptors and a fake clock. A poll that would wait for a timer moves
// the clock to it instead.
class FakeTime : public Platform {
 public:
  TimePoint Now() override {
    ++clock_reads;
    return now;
  }
  uint64_t RandomSeed() override { return 1; }
  std::unique_ptr<Selector> NewSelector() override {
    return std::make_unique<SkippingSelector>(*this);
  }

  TimePoint now = At(1000);
  int clock_reads = 0;

 private:
  class SkippingSelector final : public Selector {
   public:
    explicit SkippingSelector(FakeTime& time) : time_(time) {}

    int Add(int fd, unsigned interest, uint64_t attachment) override {
      return real_->Add(fd, interest, attachment);
    }
    int Modify(int fd, unsigned interest, uint64_t attachment) override {
      return real_->Modify(fd, interest, attachment);
    }
    void Remove(int fd) override { real_->Remove(fd); }
    void Wake() override { real_->Wake(); }
    std::span<const Event> Poll(Duration timeout) override {
      if (timeout == kForever) return real_->Poll(timeout);
      const std::span<const Event> events = real_->Poll(Duration::zero());
      if (events.empty()) time_.now += timeout;
      return events;
    }

   private:
    FakeTime& time_;
    std::unique_ptr<Selector> real_ = System().NewSelector();
  };
};

// Runs an action when the last copy of the result is destroyed.
inline std::shared_ptr<void> WhenDestroyed(Action action) {
  return {nullptr, [action = std::move(action)](void*) { action(); }};
}

class LoopTest : public ::testing::Test {
 protected:
  LoopTest() {
    loop_.SetErrorHandler([this](std::exception_ptr, std::string_view context) {
      errors_.push_back(std::string(context) + ": " +
                        DescribeCurrentException());
      Note("error");
    });
  }

  // Adds a word to the trace, after a "|" if a new iteration has begun.
  void Note(const std::string& word) {
    const uint64_t iteration = loop_.Tick() >> 32;
    if (!trace_.empty()) trace_ += iteration == iteration_ ? " " : " | ";
    iteration_ = iteration;
    trace_ += word;
  }

  // A task that notes its name, and then does `body`.
  Action Named(const std::string& name, const Action& body = [] {}) {
    return [this, name, body] {
      Note(name);
      body();
    };
  }

  std::string Run() {
    loop_.Run();
    return trace_;
  }

  // Runs a coroutine, which must reach its end without throwing.
  void RunToEnd(const std::function<Task<>()>& body) {
    bool ended = false;
    loop_.Start([&]() -> Task<> {
      co_await body();
      ended = true;
    });
    loop_.Run();
    EXPECT_EQ(errors_, Strings());
    EXPECT_TRUE(ended);
  }

  std::string trace_;
  uint64_t iteration_ = 0;
  Strings errors_;
  FakeTime time_;
  EventLoop loop_{{.platform = &time_}};
};

}  // namespace pinwheel

#endif  // PINWHEEL_TESTS_LOOP_FIXTURE_H_
