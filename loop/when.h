// Waits for several things at once, on one loop.
//
//   auto [user, cart] = co_await WhenAll(users.Ask(Find{id}), LoadCart(id));
//   auto first = co_await WhenAny(primary.Ask(Get{}), backup.Ask(Get{}));
//   auto sizes = co_await WhenAll(shards, [](Ref<Shard> shard) {
//     return shard.Ask(GetSize{});
//   });
//
// The arguments may be any awaitables, and they start in order. One whose
// result is void yields std::monostate. An error Status is a result like any
// other. An exception cancels the other awaitables and propagates to the
// awaiter. Cancelled awaitables are destroyed before the awaiter resumes.

#ifndef PINWHEEL_LOOP_WHEN_H_
#define PINWHEEL_LOOP_WHEN_H_

#include <cstddef>
#include <deque>
#include <iterator>
#include <memory>
#include <optional>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "pinwheel/loop/internal/fork.h"
#include "pinwheel/loop/task.h"

namespace pinwheel {
namespace internal {

template <size_t... I, typename... A>
Task<std::tuple<StoredResultOf<A>...>> All(
    std::index_sequence<I...> /*indices*/, A... awaitables) {
  std::tuple<std::optional<StoredResultOf<A>>...> values;
  Fork fork(sizeof...(A));
  (fork.Add(awaitables, StoreIn(std::get<I>(values))), ...);
  co_await fork;
  co_return std::tuple<StoredResultOf<A>...>(
      *std::move(std::get<I>(values))...);
}

template <size_t I, typename Variant>
auto StoreAsAlternative(std::optional<Variant>& place) {
  return [&place](auto value) {
    place.emplace(std::in_place_index<I>, std::move(value));
  };
}

template <size_t... I, typename... A>
Task<std::variant<StoredResultOf<A>...>> Any(
    std::index_sequence<I...> /*indices*/, A... awaitables) {
  std::optional<std::variant<StoredResultOf<A>...>> first;
  Fork fork(1);
  (fork.Add(awaitables, StoreAsAlternative<I>(first)), ...);
  co_await fork;
  co_return *std::move(first);
}

// Owns what the awaitables of a range may refer to: the function, the range if
// it is a temporary, and the items if the range generates them on the fly. A
// Task starts only when it is awaited, by which time these would be gone.
//
// `Items` is a reference type if the caller passed an lvalue.
template <typename Items, typename Make>
class RangeArguments {
 public:
  RangeArguments(Items&& items, Make make)
      : items_(std::forward<Items>(items)), make_(std::move(make)) {}

  auto MakeAwaitables() {
    std::vector<std::invoke_result_t<Make&, Item>> awaitables;
    if constexpr (requires { std::size(items_); }) {
      awaitables.reserve(std::size(items_));
    }
    for (auto&& item : items_) {
      if constexpr (std::is_reference_v<Item>) {
        awaitables.push_back(make_(std::forward<Item>(item)));
      } else {
        generated_.push_back(std::forward<Item>(item));
        awaitables.push_back(make_(std::move(generated_.back())));
      }
    }
    return awaitables;
  }

 private:
  using Item = decltype(*std::begin(std::declval<Items&>()));

  Items items_;
  Make make_;
  // A deque, because growing it does not move the earlier items.
  std::conditional_t<std::is_reference_v<Item>, std::monostate,
                     std::deque<std::remove_cvref_t<Item>>>
      generated_;
};

// Keeps an object alive for as long as a task that refers to it.
template <typename Kept, typename T>
Task<T> KeepDuring([[maybe_unused]] std::unique_ptr<Kept> kept, Task<T> task) {
  co_return co_await Task<T>(std::move(task));
}

template <typename Make, typename Items>
concept MakesAwaitables = requires(Make& make, Items& items) {
  { make(*std::begin(items)) } -> Awaitable;
};

}  // namespace internal

// Gives a tuple of all the results.
template <internal::Awaitable... A>
Task<std::tuple<internal::StoredResultOf<A>...>> WhenAll(A... awaitables) {
  return internal::All(std::index_sequence_for<A...>(),
                       std::move(awaitables)...);
}

// Gives the results in the order of the awaitables.
template <internal::Awaitable A>
Task<std::vector<internal::StoredResultOf<A>>> WhenAll(
    std::vector<A> awaitables) {
  std::vector<std::optional<internal::StoredResultOf<A>>> places(
      awaitables.size());
  internal::Fork fork(awaitables.size());
  for (size_t i = 0; i < awaitables.size(); ++i) {
    fork.Add(awaitables[i], internal::StoreIn(places[i]));
  }
  co_await fork;
  std::vector<internal::StoredResultOf<A>> values;
  values.reserve(places.size());
  for (auto& place : places) values.push_back(*std::move(place));
  co_return values;
}

// Calls `make` with each item of a range, within this call, and gives the
// results of the awaitables that it returns, in order.
//
// The returned task owns `make`, so that may be a coroutine lambda with
// captures. It also owns the range if that is an rvalue, and any items that the
// range yields by value. A range passed as an lvalue is not copied: if `make`
// keeps a reference to an item, that item must outlive the task.
template <typename Items, internal::MakesAwaitables<Items> Make>
auto WhenAll(Items&& items, Make make) {
  auto kept = std::make_unique<internal::RangeArguments<Items, Make>>(
      std::forward<Items>(items), std::move(make));
  auto all = WhenAll(kept->MakeAwaitables());
  return internal::KeepDuring(std::move(kept), std::move(all));
}

// Gives the first result, as a variant whose index() tells whose it is, and
// cancels the losers. If one ends without suspending, those after it never
// start.
template <internal::Awaitable... A>
  requires(sizeof...(A) > 0)
Task<std::variant<internal::StoredResultOf<A>...>> WhenAny(A... awaitables) {
  return internal::Any(std::index_sequence_for<A...>(),
                       std::move(awaitables)...);
}

template <typename T>
struct Winner {
  size_t index;
  T value;
};

// The same for a vector. Awaiting it throws std::invalid_argument if the vector
// is empty.
template <internal::Awaitable A>
Task<Winner<internal::StoredResultOf<A>>> WhenAny(std::vector<A> awaitables) {
  if (awaitables.empty()) {
    throw std::invalid_argument("WhenAny was given nothing to wait for");
  }
  using Value = internal::StoredResultOf<A>;
  std::optional<Winner<Value>> first;
  internal::Fork fork(1);
  for (size_t i = 0; i < awaitables.size(); ++i) {
    fork.Add(awaitables[i], [&first, i](Value value) {
      first.emplace(Winner<Value>{.index = i, .value = std::move(value)});
    });
  }
  co_await fork;
  co_return *std::move(first);
}

// The same for the awaitables that `make` returns for the items of a range.
// The arguments are treated as in WhenAll(items, make).
template <typename Items, internal::MakesAwaitables<Items> Make>
auto WhenAny(Items&& items, Make make) {
  auto kept = std::make_unique<internal::RangeArguments<Items, Make>>(
      std::forward<Items>(items), std::move(make));
  auto any = WhenAny(kept->MakeAwaitables());
  return internal::KeepDuring(std::move(kept), std::move(any));
}

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_WHEN_H_
