#include "pinwheel/net/admin/internal/census.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

#include "pinwheel/loop/timer.h"
#include "pinwheel/net/internal/callback_awaiter.h"

namespace pinwheel::internal {
namespace {

constexpr uint32_t kSlotsPerVisit = 1000;
constexpr Duration kVisitTimeout = std::chrono::seconds(5);

// Gives the result of `look` on one of the runtime's loops, or nothing if that
// loop is stalled, closed or too slow.
template <typename F, typename Result = std::optional<std::invoke_result_t<F>>>
Task<Result> InspectLoop(const Runtime& runtime, int loop, F look) {
  if (!runtime.stall(loop).report.empty()) co_return std::nullopt;
  EventLoop& home = EventLoop::Here();
  CallbackAwaiter<Result> answer("a report from a loop");
  // An answer that comes after this frame has gone finds this expired.
  const auto deliver =
      std::make_shared<decltype(answer.callback())>(answer.callback());
  const bool accepted = runtime.loop(loop).Execute(
      [look, home = home.handle(), wanted = std::weak_ptr(deliver)] {
        if (wanted.expired()) return;
        home.Execute([wanted, result = look()]() mutable {
          if (const auto callback = wanted.lock())
            (*callback)(std::move(result));
        });
      });
  if (!accepted) co_return std::nullopt;
  Timer timeout(home, [&answer] { answer.callback()(std::nullopt); });
  timeout.Start(kVisitTimeout);
  co_return co_await answer;
}

template <typename T>
void Append(std::vector<T>& to, std::vector<T>& from) {
  std::ranges::move(from, std::back_inserter(to));
}

// Leaves the `limit` greatest by `key`, in falling order.
template <typename T, typename Key>
void KeepGreatest(std::vector<T>& all, size_t limit, Key key) {
  const auto end = all.begin() + std::min(limit, all.size());
  std::ranges::partial_sort(all, end, std::ranges::greater(), key);
  all.erase(end, all.end());
}

// Adds the actors from `from` on to a census. After each visit, `trim` cuts the
// census down, and ends the walk if it sets `next`.
template <typename Trim>
Task<Census<ActorInfo>> Walk(const Runtime& runtime, CensusCursor from,
                             Trim trim) {
  Census<ActorInfo> census;
  while (from.loop < runtime.loop_count() && !census.next) {
    std::optional<ActorPage> page = co_await InspectLoop(
        runtime, from.loop,
        [slot = from.slot] { return ListActors(slot, kSlotsPerVisit); });
    if (page) {
      Append(census.found, page->actors);
      trim(census);
    } else {
      census.unresponsive_loops.push_back(from.loop);
    }
    from.slot = page ? page->next : 0;
    if (from.slot == 0) ++from.loop;
  }
  co_return census;
}

}  // namespace

int64_t LongestWait(const ActorInfo& actor) {
  int64_t longest = -1;
  for (const WaitInfo& wait : actor.waits) {
    longest = std::max<int64_t>(longest, wait.elapsed.count());
  }
  return longest;
}

Task<Census<ActorInfo>> PageOfActors(const Runtime& runtime, CensusCursor from,
                                     size_t limit) {
  return Walk(runtime, from, [limit](Census<ActorInfo>& census) {
    if (census.found.size() <= limit) return;
    const ActorInfo& next = census.found[limit];
    census.next = {next.ref.loop(), next.slot};
    census.found.resize(limit);
  });
}

Task<Census<ActorInfo>> TopActors(const Runtime& runtime, Rank rank,
                                  size_t limit) {
  // Equals are in the order of the tables, so that a list holds still.
  const auto key = [rank](const ActorInfo& actor) {
    return std::pair(rank(actor), ~actor.ref.id());
  };
  Census<ActorInfo> top =
      co_await Walk(runtime, {}, [&](Census<ActorInfo>& census) {
        // Sorting after every visit would cost `limit` times the number of
        // visits.
        if (census.found.size() >= 2 * limit)
          KeepGreatest(census.found, limit, key);
      });
  KeepGreatest(top.found, limit, key);
  co_return top;
}

Task<Census<FailureInfo>> LatestFailures(const Runtime& runtime, size_t limit) {
  Census<FailureInfo> census;
  for (int loop = 0; loop < runtime.loop_count(); ++loop) {
    if (auto failures = co_await InspectLoop(runtime, loop, &RecentFailures)) {
      Append(census.found, *failures);
      KeepGreatest(census.found, limit, &FailureInfo::time);
    } else {
      census.unresponsive_loops.push_back(loop);
    }
  }
  co_return census;
}

}  // namespace pinwheel::internal
