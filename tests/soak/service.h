// The actors under a soak's load, and the books in which every message is
// accounted for.

#ifndef PINWHEEL_TESTS_SOAK_SERVICE_H_
#define PINWHEEL_TESTS_SOAK_SERVICE_H_

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "gtest/gtest.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/loop/blocking.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/net/connection.h"
#include "pinwheel/tests/support/sockets.h"

namespace pinwheel::soak {

inline constexpr int kWorkers = 6;
inline constexpr int kSenders = 4;

struct Books {
  // Of Work.
  std::atomic<uint64_t> sent = 0;
  std::atomic<uint64_t> handled = 0;
  std::atomic<uint64_t> dead = 0;
  std::atomic<uint64_t> destroyed = 0;
  // Exceptions thrown on purpose.
  std::atomic<uint64_t> worker_crashes = 0;
  std::atomic<uint64_t> session_crashes = 0;
  // The last number of each sender's series to each worker, as sent and as
  // handled. They are plain, so that ThreadSanitizer checks who touches them.
  std::array<std::array<uint64_t, kWorkers>, kSenders> last_sent = {};
  std::array<std::array<uint64_t, kWorkers>, kSenders> last_handled = {};
};

struct CountDestruction {
  void operator()(Books* books) const { ++books->destroyed; }
};

// Its reply is its text.
struct Work {
  using Reply = std::string;

  static Work Of(Books& books, std::string_view text) {
    ++books.sent;
    return {.books{&books}, .text = std::string(text)};
  }
  // The next of a series, which must arrive whole and in order.
  static Work Next(Books& books, int sender, int worker) {
    Work work = Of(books, "long enough to live on the heap");
    work.number = ++books.last_sent[sender][worker];
    work.last_handled = &books.last_handled[sender][worker];
    return work;
  }

  std::unique_ptr<Books, CountDestruction> books;
  std::string text;
  uint64_t number = 0;
  uint64_t* last_handled = nullptr;
};
struct Working : Protocol<Work> {};
using Workers = std::array<Ref<Working>, kWorkers>;

// Mostly answers at once. Now and then it suspends, and it crashes in the
// middle of a series, with mail waiting.
class Worker : public Actor<Working> {
 public:
  Task<absl::StatusOr<std::string>> On(Work work) {
    ++work.books->handled;
    const uint64_t luck = loop().Random() % 2000;
    if (work.last_handled != nullptr) {
      EXPECT_EQ(work.number, ++*work.last_handled);
      *work.last_handled = work.number;
      if (luck < 2) {
        ++work.books->worker_crashes;
        throw std::runtime_error("on purpose");
      }
    }
    if (luck == 2) co_await Sleep(std::chrono::milliseconds(1));
    if (luck > 10) co_return std::move(work.text);
    co_return co_await RunBlocking([text = work.text] { return text; });
  }
};

class Auditor : public Actor<Protocol<DeadLetter>> {
 public:
  explicit Auditor(Books* books) : books_(*books) {}
  void On(const DeadLetter& letter) {
    if (letter.message == mailbox::TypeName<Work>()) ++books_.dead;
  }

 private:
  Books& books_;
};

// Echoes each frame by way of a worker.
class Session : public Connection<LengthPrefixCodec> {
 public:
  static constexpr std::string_view kPoison = "poison";

  Session(Books* books, const Workers& workers)
      : books_(*books), workers_(workers) {}

  Task<absl::Status> OnFrame(std::string_view frame) {
    if (frame == kPoison) {
      ++books_.session_crashes;
      throw std::runtime_error("on purpose");
    }
    const Ref<Working> worker = workers_[loop().Random() % kWorkers];
    const absl::StatusOr<std::string> echo =
        co_await worker.Ask(Work::Of(books_, frame), test::kPatience);
    co_return echo.ok() ? WriteFrame(*echo) : echo.status();
  }

 private:
  Books& books_;
  Workers workers_;
};

// Pushes a series to each worker, faster than they take it. Meanwhile it floods
// a lossy child and stops it with mail waiting. Then it stops itself.
class Producer : public Actor<> {
 public:
  Producer(Books* books, const Workers& workers, int sender)
      : books_(*books), workers_(workers), sender_(sender) {}

  Task<absl::Status> OnStart() {
    const Ref<Working> child =
        Spawn<Worker>({.loop = kAnyLoop,
                       .mailbox_limit = 8,
                       .overflow = Overflow::kDropOldest});
    for (int i = 0; i < 600; ++i) {
      const int worker = (i / 100) % kWorkers;
      co_await OrReturn(
          co_await workers_[worker].Push(Work::Next(books_, sender_, worker)));
      if (i % 8 == 0) child.Send(Work::Of(books_, "may be lost"));
      if (i == 500) child.Stop();
    }
    Stop();
    co_return absl::OkStatus();
  }

 private:
  Books& books_;
  Workers workers_;
  int sender_;
};

}  // namespace pinwheel::soak

#endif  // PINWHEEL_TESTS_SOAK_SERVICE_H_
