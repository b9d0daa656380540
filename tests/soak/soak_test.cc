// Rounds of mixed load on one runtime. After each, the books must balance, and
// the actors, descriptors and memory must be back where they were.
// PINWHEEL_SOAK_SECONDS sets the length.

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <random>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/net/listener.h"
#include "tests/soak/service.h"
#include "tests/soak/size.h"

// A sanitizer has an allocator of its own, and defines this.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] size_t __sanitizer_get_current_allocated_bytes();

namespace pinwheel::soak {
namespace {

using namespace std::chrono_literals;
using test::TestSocket;
using Random = std::minstd_rand;

constexpr rlim_t kMemoryCap = rlim_t{512} << 20;
// The pools are bounded, but go on filling for a while.
constexpr size_t kHeapSlack = size_t{8} << 20;

bool Sanitized() { return __sanitizer_get_current_allocated_bytes != nullptr; }

size_t HeapBytes() {
  if (Sanitized()) return __sanitizer_get_current_allocated_bytes();
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

int64_t PeakResidentKib() {
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

std::string Framed(std::string_view payload) {
  std::string frame;
  const auto append = [&](std::string_view bytes) { frame += bytes; };
  EXPECT_TRUE(LengthPrefixCodec().Encode(payload, append).ok());
  return frame;
}

std::string Frames(int count, size_t longest, Random& random) {
  std::string frames;
  for (int i = 0; i < count; ++i) {
    const std::string text = std::to_string(random());
    frames += Framed(text + test::Pattern(random() % longest));
  }
  return frames;
}

class Soak : public testing::Test {
 protected:
  Soak() {
    // Warnings are expected by the thousand. The books tell of real trouble.
    SetLogSink([](Severity, std::string_view) {});
    const auto auditor = runtime_.Spawn<Auditor>(&books_);
    runtime_.SubscribeDeadLetters(auditor);
    for (Ref<Working>& worker : workers_) {
      worker = runtime_.Supervise<Worker>({.mailbox_limit = 32});
    }
    const SocketOptions narrow = {.send_buffer = 32 << 10};
    server_ = Listen<Session>(runtime_, "127.0.0.1:0", {.socket = narrow},
                              &books_, workers_)
                  .value();
    // A listener that has answered has started, and holds its descriptor.
    EXPECT_TRUE(server_.listener.BlockingAsk(GetAddress{}, kPatience).ok());
  }
  ~Soak() override {
    runtime_.Shutdown();
    EXPECT_EQ(runtime_.Wait(), absl::OkStatus());
    SetLogSink(nullptr);
  }

  TestSocket Connect() {
    ++connections_;
    return TestSocket::Connect(server_.address);
  }

  // Each of these is one step of one kind of load.

  void OrderlyClient(Random& random) {
    TestSocket client = Connect();
    const std::string frames = Frames(1 + (random() % 50), 2000, random);
    client.Write(frames);
    client.ShutdownWrite();
    EXPECT_TRUE(client.ReadToEnd() == frames);
    EXPECT_EQ(client.error(), 0);
  }

  // It writes as fast as it may, and reads in sips.
  void SlowClient(Random& random) {
    TestSocket client = Connect();
    const std::string frames = Frames(24, 100'000, random);
    std::string echo;
    std::string_view rest = frames;
    // The wait pauses between its tries.
    test::WaitUntil([&] {
      rest.remove_prefix(client.WriteSome(rest));
      std::array<char, 8192> piece;
      const ssize_t size = Platform::System().Read(client.fd(), piece);
      if (size <= 0) return size != -EAGAIN;
      return echo.append(piece.data(), size).size() >= frames.size();
    });
    EXPECT_TRUE(echo == frames);
  }

  // It vanishes in the middle of a frame, with replies on their way.
  void ResettingClient(Random& random) {
    TestSocket client = Connect();
    const std::string frames = Frames(20, 20'000, random);
    client.WriteSome(frames.substr(0, random() % frames.size()));
    if (random() % 2 == 0) std::this_thread::sleep_for(1ms);
    random() % 4 == 0 ? client.Close() : client.Reset();
  }

  // It crashes its session or breaks the framing, and gets its earlier replies.
  void BadClient(Random& random) {
    TestSocket client = Connect();
    const std::string frames = Frames(3, 100, random);
    client.Write(frames + (random() % 2 == 0 ? Framed(Session::kPoison)
                                             : "\xff\xff\xff\xff"));
    EXPECT_TRUE(client.ReadToEnd() == frames);
  }

  // Each step is on a new thread, which takes the series over from the last.
  void ForeignThread(int sender, Random& random) {
    std::thread([&] {
      const int index = static_cast<int>(random() % kWorkers);
      const Ref<Working> worker = workers_[index];
      for (int i = 0; i < 200; ++i) {
        Work work = Work::Next(books_, sender, index);
        // NOLINTNEXTLINE(bugprone-use-after-move): a refusal leaves it whole.
        if (!worker.TrySend(std::move(work)).ok()) worker.Send(std::move(work));
      }
      EXPECT_EQ(worker.BlockingAsk(Work::Of(books_, "echo"), kPatience),
                absl::StatusOr<std::string>("echo"));
    }).join();
  }

  void ShortLivedActors(int sender) {
    const AnyRef producer = runtime_.Spawn<Producer>(&books_, workers_, sender);
    EXPECT_EQ(producer.Join(kPatience), absl::OkStatus());
  }

  void Step(int kind, Random& random) {
    if (kind < kSenders) {
      return kind % 2 == 0 ? ForeignThread(kind, random)
                           : ShortLivedActors(kind);
    }
    (this->*kClients[kind - kSenders])(random);
    // Each connection keeps a port for a minute after it has closed.
    std::this_thread::sleep_for(20ms);
  }

  void Load(Duration length, uint32_t seed) {
    const TimePoint end = Platform::System().Now() + length;
    std::vector<std::jthread> threads;
    threads.reserve(kSenders + kClients.size());
    for (int kind = 0; kind < kSenders + std::ssize(kClients); ++kind) {
      threads.emplace_back([=, this] {
        Random random((seed * 100) + kind);
        do Step(kind, random);
        while (Platform::System().Now() < end && !HasFailure());
      });
    }
  }

  uint64_t Total(internal::Published<uint64_t> ActorStats::* counter) const {
    uint64_t total = 0;
    for (int loop = 0; loop < runtime_.loop_count(); ++loop) {
      total += (runtime_.stats(loop).*counter).get();
    }
    return total;
  }

  // Empty once everything is accounted for.
  std::string Discrepancies(int descriptors) const {
    std::string text;
    const auto compare = [&](const char* what, uint64_t is, uint64_t due) {
      if (is != due)
        absl::StrAppend(&text, what, ": ", is, ", not ", due, "\n");
    };
    // The root, the auditor and the listener are the others.
    compare("actors", Total(&ActorStats::actors), kWorkers + 3);
    compare("descriptors", test::OpenDescriptors(), descriptors);
    compare("handled or dead", books_.handled + books_.dead, books_.sent);
    compare("destroyed", books_.destroyed, books_.sent);
    compare("restarts", Total(&ActorStats::restarts), books_.worker_crashes);
    compare("failures", Total(&ActorStats::failures),
            books_.worker_crashes + books_.session_crashes);
    compare("taken from mailboxes", Total(&ActorStats::taken),
            Total(&ActorStats::queued));
    return text;
  }

  static constexpr Duration kPatience = test::kPatience;
  static constexpr std::array kClients = {
      &Soak::OrderlyClient, &Soak::SlowClient, &Soak::ResettingClient,
      &Soak::BadClient};

  Books books_;
  std::atomic<uint64_t> connections_ = 0;
  Runtime runtime_{{.loops = 3,
                    .supervision = {.max_restarts = 1'000'000,
                                    .period = 1s,
                                    .min_backoff = 1ms,
                                    .max_backoff = 2ms},
                    .shutdown_timeout = kPatience}};
  Workers workers_;
  Listening server_;
};

TEST_F(Soak, EveryMessageIsAccountedForAndNothingGrows) {
  // A sanitizer's shadow memory would count towards the cap.
  const rlimit cap = {kMemoryCap, kMemoryCap};
  ASSERT_TRUE(Sanitized() || setrlimit(RLIMIT_DATA, &cap) == 0);
  const Duration length =
      std::chrono::seconds(SizeFrom("PINWHEEL_SOAK_SECONDS", 2));
  const int rounds = static_cast<int>(std::max<int64_t>(4, length / 10s));
  const int descriptors = test::OpenDescriptors();
  size_t settled_heap = 0;

  for (int round = 1; round <= rounds && !HasFailure(); ++round) {
    Load(length / rounds, round);
    // The backlog is in order, so this shows that all of it has been accepted.
    Random random(round);
    OrderlyClient(random);
    EXPECT_NO_THROW(test::WaitUntil([&] {
      return Discrepancies(descriptors).empty();
    })) << Discrepancies(descriptors);
    const size_t heap = HeapBytes();
    if (round <= rounds / 4) settled_heap = std::max(settled_heap, heap);
    EXPECT_LE(heap, settled_heap + kHeapSlack);
    std::puts(absl::StrCat("round ", round, ": ", books_.sent.load(), " sent, ",
                           books_.dead.load(), " dead, ",
                           books_.worker_crashes.load(), " restarts, ",
                           connections_.load(), " connections, ", descriptors,
                           " descriptors, heap ", heap >> 10,
                           " KiB, peak resident ", PeakResidentKib(), " KiB")
                  .c_str());
    std::fflush(stdout);
  }
  EXPECT_EQ(books_.last_handled, books_.last_sent);
  EXPECT_GT(books_.dead, 0);
}

}  // namespace
}  // namespace pinwheel::soak
