#include "pinwheel/net/stream.h"

#include <poll.h>

#include <cerrno>
#include <functional>
#include <optional>
#include <random>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pinwheel/loop/internal/loop_internals.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/tests/support/sockets.h"

namespace pinwheel {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using test::Pattern;
using test::TestSocket;
using test::WaitUntil;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Far more than the small socket buffers of these tests hold.
constexpr size_t kMuch = size_t{2} << 20;

class CountingPlatform : public test::HandClock {
 public:
  ssize_t Read(int fd, std::span<char> buffer) override {
    ++reads;
    return Platform::Read(fd, buffer);
  }
  ssize_t Write(int fd, std::span<const iovec> pieces) override {
    ++writes;
    return Platform::Write(fd, pieces);
  }
  int reads = 0;
  int writes = 0;
};

// A stream that records what it is told, and the peer at its other end.
struct Link final : StreamHandler {
  explicit Link(EventLoop& loop, const StreamOptions& options = {}) {
    TestSocket listener = TestSocket::Listen();
    peer = TestSocket::Connect(listener.address());
    WaitUntil(
        [&] { return (fd = loop.platform().Accept(listener.fd())) >= 0; });
    Descriptor accepted(fd, loop.platform());
    EXPECT_TRUE(
        SetSocketOptions(accepted, AF_INET,
                         {.send_buffer = 131072, .receive_buffer = 131072})
            .ok());
    stream = std::make_unique<Stream>(loop, this);
    stream->Open({.descriptor = std::move(accepted)}, options);
  }

  size_t OnData(std::string_view bytes) override {
    if (on_data) return on_data(bytes);
    input += bytes;
    return bytes.size();
  }
  void OnEnd(std::string_view rest) override { end = rest; }
  void OnCaughtUp() override { ++caught_up; }
  void OnClosed(const absl::Status& status) override {
    EXPECT_FALSE(closed) << "it closed twice";
    closed = status;
  }

  void Echo() {
    on_data = [this](std::string_view bytes) {
      stream->Write(bytes);
      return bytes.size();
    };
  }
  absl::Status AwaitClosed() {
    WaitUntil([this] { return closed.has_value(); });
    return *closed;
  }
  // Waits for the kernel, while the loop stands still.
  void AwaitEvent(short events) const {
    pollfd watched = {.fd = fd, .events = events};
    ASSERT_EQ(poll(&watched, 1, test::kPatience / 1ms), 1);
  }

  int fd = -1;
  TestSocket peer;
  std::unique_ptr<Stream> stream;
  std::function<size_t(std::string_view)> on_data;
  std::string input;
  std::optional<std::string> end;
  std::optional<absl::Status> closed;
  int caught_up = 0;
};

class StreamTest : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(LoopInternals(loop_).channel_count(), 0);
    EXPECT_EQ(LoopInternals(loop_).timer_count(), 0);
  }

  void Pass(Duration time) {
    loop_.Turn();
    platform_.Advance(time);
    loop_.Turn();
  }
  // For an end that the peer's kernel can put off by taking a little more.
  absl::Status PassTimeUntilClosed(Link& link, Duration step) {
    WaitUntil([&] { return Pass(step), link.closed.has_value(); });
    return *link.closed;
  }

  CountingPlatform platform_;
  test::HandLoop loop_{platform_};
};

TEST_F(StreamTest, ARequestCostsOneReadAndOneWrite) {
  Link link(loop_);
  link.on_data = [&](std::string_view bytes) {
    link.stream->Write(bytes.substr(0, 1));
    return 1;
  };
  link.peer.Write("many small writes");
  EXPECT_EQ(link.peer.Read(17), "many small writes");
  loop_.Turn();
  EXPECT_EQ(platform_.reads, 1);
  EXPECT_EQ(platform_.writes, 1);
  EXPECT_EQ(LoopInternals(loop_).NextWork(), TimePoint::max());
}

TEST_F(StreamTest, KeepsOrderUnderRandomWritesTakesAndPauses) {
  std::mt19937 random(3);
  Link link(loop_);
  link.on_data = [&](std::string_view bytes) {
    const std::string_view taken =
        bytes.substr(0, 1 + (random() % (size_t{1} << (random() % 18))));
    if (random() % 3 == 0) {
      link.stream->WriteShared(std::make_shared<std::string>(taken));
    } else {
      link.stream->Write(taken);
    }
    if (random() % 5 == 0) {
      link.stream->PauseReading();
      loop_.PostNext([&] { link.stream->ResumeReading(); });
    }
    return taken.size();
  };
  const std::string sent = Pattern(4 * kMuch);
  std::string echoed;
  for (size_t written = 0; echoed.size() < sent.size();) {
    written += link.peer.WriteSome(std::string_view(sent).substr(written));
    echoed +=
        link.peer.Read(1 + (random() % (written - echoed.size() + 1) / 2));
  }
  EXPECT_TRUE(echoed == sent);
}

TEST_F(StreamTest, DeliversDataThatArrivesWithTheHangUp) {
  for (const bool reset : {false, true}) {
    Link link(loop_);
    loop_.Turn();
    link.peer.Write("last words");
    reset ? link.peer.Reset() : link.peer.Close();
    link.AwaitEvent(POLLRDHUP);
    WaitUntil([&] { return link.end || link.closed; });
    EXPECT_EQ(link.input, "last words");
    EXPECT_EQ(link.end.has_value(), !reset);
  }
}

TEST_F(StreamTest, AResetDuringAPauseNeitherSpinsNorLosesInput) {
  Link link(loop_);
  link.stream->PauseReading();
  link.peer.Write("kept");
  link.peer.Reset();
  WaitUntil([&] { return !link.stream->error().ok(); });
  loop_.Turn();
  EXPECT_GT(LoopInternals(loop_).NextWork(), loop_.Now());
  link.stream->ResumeReading();
  EXPECT_TRUE(absl::IsUnavailable(link.AwaitClosed()));
  EXPECT_EQ(link.input, "kept");
}

TEST_F(StreamTest, APeerThatClosesDuringAWriteGivesAnErrorAndNoSignal) {
  Link link(loop_);
  link.peer.Close();
  WaitUntil([&] {
    link.stream->Write("anyone there?");
    return link.closed.has_value();
  });
  EXPECT_TRUE(absl::IsUnavailable(*link.closed)) << *link.closed;
}

TEST_F(StreamTest, AHalfCloseWithRepliesPendingLosesNone) {
  Link link(loop_);
  link.peer.ShutdownWrite();
  link.stream->Write(Pattern(kMuch).substr(0, 1000));
  WaitUntil([&] { return link.end.has_value(); });
  link.stream->Write(Pattern(kMuch).substr(1000));
  link.stream->Close();
  EXPECT_TRUE(link.peer.ReadToEnd() == Pattern(kMuch));
  EXPECT_EQ(link.AwaitClosed(), absl::OkStatus());
}

TEST_F(StreamTest, ReadsOnAfterItsOwnHalfClose) {
  Link link(loop_);
  link.stream->Write("request");
  link.stream->ShutdownWrite();
  EXPECT_EQ(link.peer.ReadToEnd(), "request");
  link.peer.Write("reply");
  link.peer.Close();
  EXPECT_EQ(link.AwaitClosed(), absl::OkStatus());
  EXPECT_EQ(link.input, "reply");
}

TEST_F(StreamTest, CloseLosesNoOutputToAPeerThatIsStillSending) {
  Link link(loop_);
  link.stream->Write(Pattern(kMuch));
  link.stream->Close();
  link.peer.Write(Pattern(kMuch));
  EXPECT_TRUE(link.peer.ReadToEnd() == Pattern(kMuch));
  EXPECT_EQ(PassTimeUntilClosed(link, 250ms), absl::OkStatus());
  EXPECT_EQ(link.input, "");
}

TEST_F(StreamTest, CloseAbortsAtItsDeadlineIfThePeerDoesNotRead) {
  Link link(loop_);
  link.stream->Write(Pattern(kMuch));
  link.stream->Close();
  Pass(29s);
  EXPECT_FALSE(link.closed);
  EXPECT_TRUE(absl::IsDeadlineExceeded(PassTimeUntilClosed(link, 10s)));
  EXPECT_LT(link.peer.ReadToEnd().size(), kMuch);
  EXPECT_EQ(link.peer.error(), ECONNRESET);
}

TEST_F(StreamTest, CloseInBackgroundDeliversTheOutput) {
  Link link(loop_);
  link.stream->Write(Pattern(kMuch));
  Stream::CloseInBackground(std::move(link.stream));
  EXPECT_TRUE(link.peer.ReadToEnd() == Pattern(kMuch));
  link.peer.Close();
  WaitUntil([&] { return LoopInternals(loop_).channel_count() == 0; });
  loop_.Turn();
}

TEST_F(StreamTest, StopsReadingWhileThePeerIsBehind) {
  Link link(loop_);
  link.Echo();
  const std::string sent = Pattern(32 * kMuch);
  size_t written = 0;
  for (int refusals = 0; refusals < 20 || !link.stream->behind();
       loop_.Turn()) {
    const size_t more =
        link.peer.WriteSome(std::string_view(sent).substr(written));
    written += more;
    refusals = more == 0 ? refusals + 1 : 0;
    ASSERT_LE(link.stream->unsent(), StreamOptions().high_water + 65536);
    ASSERT_LT(written, sent.size());
  }
  EXPECT_TRUE(link.peer.Read(written) == sent.substr(0, written));
  EXPECT_GT(link.caught_up, 0);
}

TEST_F(StreamTest, ReadingAheadServesAPeerThatWritesAllBeforeItReads) {
  const std::string sent = Pattern(8 * kMuch);
  Link link(loop_, {.read_ahead = sent.size()});
  link.on_data = [&](std::string_view bytes) {
    EXPECT_FALSE(link.stream->behind());
    link.stream->Write(bytes.substr(0, 10000));
    return std::min<size_t>(bytes.size(), 10000);
  };
  link.peer.Write(sent);
  link.peer.ShutdownWrite();
  EXPECT_TRUE(link.peer.Read(sent.size()) == sent);
  WaitUntil([&] { return link.end == ""; });
}

TEST_F(StreamTest, AbortsAtTheCapsOnOutputAndInput) {
  Link writer(loop_, {.max_unsent = 1000});
  for (int i = 0; i < 11; ++i) writer.stream->Write(Pattern(100));
  EXPECT_THAT(writer.AwaitClosed().ToString(), HasSubstr("max_unsent"));

  Link reader(loop_, {.max_unread = 1000});
  reader.on_data = [](std::string_view) { return 0; };
  reader.peer.Write(Pattern(kMuch));
  EXPECT_THAT(reader.AwaitClosed().ToString(), HasSubstr("max_unread"));
}

TEST_F(StreamTest, TrafficPutsOffTheIdleTimeout) {
  Link link(loop_, {.idle_timeout = 10s});
  Pass(9s);
  link.peer.Write("x");
  WaitUntil([&] { return link.input == "x"; });
  Pass(9s);
  link.stream->Write("y");
  Pass(9s);
  EXPECT_FALSE(link.closed);
  Pass(1s);
  EXPECT_THAT(link.AwaitClosed().ToString(), HasSubstr("idle for 10s"));
}

TEST_F(StreamTest, TheReadTimeoutDoesNotRunDuringAPause) {
  Link link(loop_, {.read_timeout = 10s});
  link.stream->PauseReading();
  Pass(60s);
  link.stream->ResumeReading();
  Pass(9s);
  EXPECT_FALSE(link.closed);
  Pass(1s);
  EXPECT_THAT(link.AwaitClosed().ToString(), HasSubstr("nothing arrived"));
}

TEST_F(StreamTest, TheWriteTimeoutRunsOnlyWhileOutputWaits) {
  Link link(loop_, {.write_timeout = 10s});
  Pass(60s);
  link.stream->Write(Pattern(kMuch));
  Pass(9s);
  EXPECT_FALSE(link.closed);
  EXPECT_THAT(PassTimeUntilClosed(link, 10s).ToString(),
              HasSubstr("took no output"));
}

TEST_F(StreamTest, AnEventForAClosedDescriptorMissesItsSuccessor) {
  Link first(loop_);
  Link second(loop_);
  TestSocket listener = TestSocket::Listen();
  const TestSocket newcomer = TestSocket::Connect(listener.address());
  loop_.Turn();
  Stream successor(loop_);
  int calls = 0;
  for (auto [one, other] : {std::pair(&first, &second), {&second, &first}}) {
    one->on_data = [&, other](std::string_view bytes) {
      ++calls;
      other->stream = nullptr;
      Descriptor reused(platform_.Accept(listener.fd()), platform_);
      EXPECT_EQ(reused.get(), other->fd);
      successor.Open({.descriptor = std::move(reused)});
      return bytes.size();
    };
    one->peer.Write("x");
    one->AwaitEvent(POLLIN);
  }
  // Takes up the lower numbers that are free.
  const TestSocket fillers[] = {TestSocket::Listen(), TestSocket::Listen()};
  loop_.Turn();
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(platform_.reads, 1);
  EXPECT_FALSE(successor.closed());
}

TEST_F(StreamTest, AHandlerMayDestroyItsStreamOrThrow) {
  Link destroyer(loop_);
  destroyer.on_data = [&](std::string_view) {
    destroyer.stream = nullptr;
    return 1;
  };
  destroyer.peer.Write("ab");
  EXPECT_EQ(destroyer.peer.ReadToEnd(), "");

  Link thrower(loop_);
  loop_.SetErrorHandler([](std::exception_ptr, std::string_view) {});
  thrower.on_data = [](std::string_view) -> size_t {
    throw std::runtime_error("oops");
  };
  thrower.peer.Write("ab");
  EXPECT_THAT(thrower.AwaitClosed().ToString(), HasSubstr("oops"));
}

TEST_F(StreamTest, ACoroutineReadsFramesAndThenTheEnd) {
  Link link(loop_);
  link.stream->SetHandler(nullptr);
  std::vector<std::string> lines;
  std::optional<absl::Status> last;
  loop_.Start([&]() -> Task<> {
    LineCodec codec;
    absl::StatusOr<std::string> line;
    while ((line = co_await link.stream->Read(codec)).ok()) {
      lines.push_back(*line);
    }
    last = line.status();
  });
  link.peer.Write("one\r\ntw");
  WaitUntil([&] { return lines.size() == 1; });
  link.peer.Write("o\nthree");
  link.peer.ShutdownWrite();
  WaitUntil([&] { return last.has_value(); });
  EXPECT_THAT(lines, ElementsAre("one", "two", "three"));
  EXPECT_TRUE(absl::IsOutOfRange(*last));
}

TEST_F(StreamTest, EveryWaiterResumesOnceWhenAnotherEndsTheStream) {
  const std::function<void(Link&)> endings[] = {
      [](Link& link) { link.stream->Close(), link.peer.Close(); },
      [](Link& link) { link.stream->Abort(absl::AbortedError("enough")); },
      [](Link& link) { link.stream = nullptr; },
  };
  for (const auto& end : endings) {
    Link link(loop_);
    link.stream->Write(Pattern(kMuch));
    int failed = 0;
    const auto start = [&](auto wait) {
      loop_.Start([&failed, wait]() -> Task<> {
        failed += (co_await wait()).ok() ? 100 : 1;
      });
    };
    start([&] { return link.stream->Read(); });
    start([&] { return link.stream->CaughtUp(); });
    start([&] { return link.stream->Closed(); });
    loop_.Turn();
    EXPECT_EQ(failed, 0);
    loop_.Start([&]() -> Task<> { co_return end(link); });
    WaitUntil([&] { return failed >= 3; });
    loop_.Turn();
    EXPECT_EQ(failed, 3);
  }
}

}  // namespace
}  // namespace pinwheel
