#include "pinwheel/net/admin/internal/inventory.h"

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

// Adds the actors from `from` on to an inventory. After each visit, `trim` cuts
// the inventory down, and ends the walk if it sets `next`.
template <typename Trim>
Task<Inventory<ActorInfo>> Walk(const Runtime& runtime, InventoryCursor from,
                                Trim trim) {
  Inventory<ActorInfo> inventory;
  while (from.loop < runtime.loop_count() && !inventory.next) {
    std::optional<ActorPage> page = co_await InspectLoop(
        runtime, from.loop,
        [slot = from.slot] { return ListActors(slot, kSlotsPerVisit); });
    if (page) {
      Append(inventory.found, page->actors);
      trim(inventory);
    } else {
      inventory.unresponsive_loops.push_back(from.loop);
    }
    from.slot = page ? page->next : 0;
    if (from.slot == 0) ++from.loop;
  }
  co_return inventory;
}

}  // namespace

int64_t LongestWait(const ActorInfo& actor) {
  int64_t longest = -1;
  for (const WaitInfo& wait : actor.waits) {
    longest = std::max<int64_t>(longest, wait.elapsed.count());
  }
  return longest;
}

Task<Inventory<ActorInfo>> PageOfActors(const Runtime& runtime,
                                        InventoryCursor from, size_t limit) {
  return Walk(runtime, from, [limit](Inventory<ActorInfo>& inventory) {
    if (inventory.found.size() <= limit) return;
    const ActorInfo& next = inventory.found[limit];
    inventory.next = {next.ref.loop(), next.slot};
    inventory.found.resize(limit);
  });
}

Task<Inventory<ActorInfo>> TopActors(const Runtime& runtime, Rank rank,
                                     size_t limit) {
  // Ties go by id, so that the order is the same from one request to the next.
  const auto key = [rank](const ActorInfo& actor) {
    return std::pair(rank(actor), ~actor.ref.id());
  };
  Inventory<ActorInfo> top =
      co_await Walk(runtime, {}, [&](Inventory<ActorInfo>& inventory) {
        // Sorting after every visit would cost `limit` times the number of
        // visits.
        if (inventory.found.size() >= 2 * limit)
          KeepGreatest(inventory.found, limit, key);
      });
  KeepGreatest(top.found, limit, key);
  co_return top;
}

Task<Inventory<FailureInfo>> LatestFailures(const Runtime& runtime,
                                            size_t limit) {
  Inventory<FailureInfo> inventory;
  for (int loop = 0; loop < runtime.loop_count(); ++loop) {
    if (auto failures = co_await InspectLoop(runtime, loop, &RecentFailures)) {
      Append(inventory.found, *failures);
      KeepGreatest(inventory.found, limit, &FailureInfo::time);
    } else {
      inventory.unresponsive_loops.push_back(loop);
    }
  }
  co_return inventory;
}

}  // namespace pinwheel::internal
