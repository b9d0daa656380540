#include <map>
#include <optional>
#include <string>

#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/task_group.h"
#include "pinwheel/loop/trace/chrome_format.h"
#include "pinwheel/loop/trace/recording.h"
#include "pinwheel/loop/trace/span.h"
#include "pinwheel/loop/when.h"
#include "tests/loop/fixture.h"

namespace pinwheel {
namespace {

using TraceTest = LoopTest;

uint64_t CurrentSpan() { return CurrentTrace().value_or(TraceContext()).span; }

Task<> SleepInSpan(const char* name, Duration time) {
  const Span span(name);
  const uint64_t before = CurrentSpan();
  co_await Sleep(time);
  EXPECT_EQ(CurrentSpan(), before);
}

TEST_F(TraceTest, ASpanOutsideATraceDoesNothing) {
  TraceRecording recording;
  {
    const Span off_the_loop("nothing");
  }
  RunToEnd([]() -> Task<> {
    const Span span("nothing");
    EXPECT_FALSE(CurrentTrace());
    co_return;
  });
  EXPECT_TRUE(recording.Finish().spans.empty());
}

TEST_F(TraceTest, AScopeSetsTheContextWithoutASpanAndRestoresTheOuterOne) {
  TraceRecording recording;
  RunToEnd([]() -> Task<> {
    {
      const TraceScope outer(TraceContext{.trace_low = 1, .span = 7});
      EXPECT_EQ(CurrentSpan(), 7U);
      {
        const TraceScope untraced(std::nullopt);
        EXPECT_FALSE(CurrentTrace());
      }
      EXPECT_EQ(CurrentSpan(), 7U);
    }
    EXPECT_FALSE(CurrentTrace());
    co_return;
  });
  EXPECT_TRUE(recording.Finish().spans.empty());
}

TEST_F(TraceTest, ASpanInAScopeIsAChildOfItsContext) {
  TraceRecording recording;
  loop_.Post([] {
    const TraceScope scope(TraceContext{.trace_low = 1, .span = 7});
    const Span span("child");
  });
  Run();
  const RecordedSpans recorded = recording.Finish();
  ASSERT_EQ(recorded.spans.size(), 1U);
  EXPECT_EQ(recorded.spans[0].parent, 7U);
  EXPECT_EQ(recorded.spans[0].context.trace_low, 1U);
}

TEST_F(TraceTest, AGroupsTaskKeepsTheContextOfAScopeThatHasEnded) {
  TaskGroup group;
  loop_.Post([&] {
    const TraceScope scope(TraceContext{.trace_low = 1, .span = 7});
    group.Start([this]() -> Task<> {
      co_await Sleep(1ms);
      Note(std::to_string(CurrentSpan()));
    });
  });
  EXPECT_EQ(Run(), "7");
}

TEST_F(TraceTest, SpansNestInAPlainTaskAndLeaveNothingBehind) {
  loop_.PostLast([] {
    const Span outer("outer", {.trace_high = 1, .trace_low = 0xab, .span = 7});
    const uint64_t outer_span = CurrentSpan();
    {
      const Span inner("inner", Span::kStartTrace);
      EXPECT_NE(CurrentSpan(), outer_span);
      EXPECT_EQ(TraceId(*CurrentTrace()), "000000000000000100000000000000ab");
    }
    EXPECT_EQ(CurrentSpan(), outer_span);
  });
  loop_.PostLast([this] { Note(CurrentTrace() ? "traced" : "untraced"); });
  EXPECT_EQ(Run(), "untraced");
}

TEST_F(TraceTest, ASuspendedSpanDoesNotReachOtherWork) {
  loop_.Delay(5ms, [this] { Note(CurrentTrace() ? "traced" : "untraced"); });
  RunToEnd([]() -> Task<> {
    {
      const Span root("root", Span::kStartTrace);
      co_await SleepInSpan("child", 10ms);
    }
    EXPECT_FALSE(CurrentTrace());
    co_await Sleep(1ms);
    EXPECT_FALSE(CurrentTrace());
  });
  EXPECT_EQ(trace_, "untraced");
}

TEST_F(TraceTest, ConcurrentAndCancelledSpansKeepTheirParent) {
  TraceRecording recording;
  uint64_t root_span = 0;
  RunToEnd([&]() -> Task<> {
    const Span root("root", Span::kStartTrace);
    root_span = CurrentSpan();
    co_await WhenAny(SleepInSpan("slow", 1h), SleepInSpan("quick", 10ms));
    EXPECT_EQ(CurrentSpan(), root_span);
  });
  std::map<std::string, uint64_t> parents;
  for (const RecordedSpan& span : recording.Finish().spans) {
    parents[span.name] = span.parent;
    EXPECT_EQ(span.end - span.start, 10ms);
  }
  EXPECT_EQ(parents,
            (std::map<std::string, uint64_t>{
                {"quick", root_span}, {"root", 0}, {"slow", root_span}}));
}

TEST_F(TraceTest, EachRecordingKeepsToItsLimit) {
  TraceRecording small(2);
  TraceRecording large;
  loop_.Post([] {
    for (int i = 0; i < 5; ++i) {
      const Span span(std::string(1000, 'x'), Span::kStartTrace);
    }
  });
  Run();
  const RecordedSpans few = small.Finish();
  ASSERT_EQ(few.spans.size(), 2);
  EXPECT_EQ(few.dropped, 3);
  EXPECT_EQ(few.spans[0].name.size(), TraceRecording::kMaxNameBytes);
  EXPECT_EQ(large.Finish().spans.size(), 5);
  EXPECT_FALSE(TraceRecording::AnyActive());
}

TEST(ChromeFormatTest, HasTracksSlicesAndArrows) {
  const RecordedSpans recorded = {.spans = {{.name = "Get",
                                             .actor = "stock",
                                             .context = {.span = 2},
                                             .parent = 1,
                                             .thread = {11, {"loop 1"}},
                                             .start = At(1002),
                                             .end = At(1005)},
                                            {.name = "\"buy\"\xff",
                                             .context = {.span = 1},
                                             .thread = {10, {"loop 0"}},
                                             .start = At(1000),
                                             .end = At(1009)}},
                                  .dropped = 4};
  const auto file = nlohmann::json::parse(ToChromeFormat(recorded));
  Strings events;
  for (const auto& event : file["traceEvents"]) {
    events.push_back(event.value("ph", "") + " " + event.value("name", "") +
                     " " + std::to_string(event.value("tid", 0)) + " " +
                     std::to_string(event.value("ts", 0)) + "+" +
                     std::to_string(event.value("dur", 0)));
  }
  EXPECT_EQ(events,
            Strings({"M thread_name 10 0+0", "M thread_name 11 0+0",
                     "X Get 11 2000+3000", "b \"buy\"\uFFFD 10 0+0",
                     "e \"buy\"\uFFFD 10 9000+0", "X \"buy\"\uFFFD 10 0+0",
                     "s causes 10 0+0", "f causes 11 2000+0"}));
  EXPECT_EQ(file["traceEvents"][1]["args"]["name"], "loop 1");
  EXPECT_EQ(file["traceEvents"][2]["args"]["actor"], "stock");
  EXPECT_EQ(file["otherData"]["dropped_spans"], 4);
  EXPECT_TRUE(nlohmann::json::accept(ToChromeFormat({})));
}

}  // namespace
}  // namespace pinwheel
