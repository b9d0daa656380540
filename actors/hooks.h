// Hooks: the optional members of an actor that the framework calls by name.
//
//   class Cache : public Actor<CacheProtocol> {
//    public:
//     Task<absl::Status> OnStart() { return Load(); }
//     void OnStop(const absl::Status& reason) { ... }
//   };
//
// The rules are the same for every kind of actor. A hook is a public member. It
// returns nothing, a Status, or a Task of one of those, unless it says
// otherwise, and an error or an exception fails the actor. It never has to call
// a hook of its base class. A member that has a hook's name, but is not public
// or has another signature, is a compile error.

#ifndef PINWHEEL_ACTORS_HOOKS_H_
#define PINWHEEL_ACTORS_HOOKS_H_

#include <concepts>
#include <type_traits>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "pinwheel/loop/task.h"

namespace pinwheel {

// A base class declares each hook's name as a constant of this type. A class
// that defines the hook hides the constant, and that shows even if the hook is
// private or cannot be called.
struct NoHook {};

// `requires { { A::OnStart } -> UndefinedHook; }` holds if A has no OnStart of
// its own.
template <typename T>
concept UndefinedHook = std::same_as<T, const NoHook&>;

// NOLINTBEGIN(readability-identifier-naming)
struct ActorHooks {
  // OnStart(): the first turn. Mail waits until it has ended.
  static constexpr NoHook OnStart = {};
  // OnDrain(): a drain has begun. It runs as a task, beside the actor's mail,
  // and the drain goes on when it has ended.
  static constexpr NoHook OnDrain = {};
  // void OnStop(const absl::Status& reason): the children have stopped, and the
  // destructor is next.
  static constexpr NoHook OnStop = {};
  // bool Accepts(const M&), for any of the protocol's messages: false stashes
  // the message until the actor calls Unstash.
  static constexpr NoHook Accepts = {};

  // These two are for a class that other actors derive from, so that it can
  // leave OnStart and OnDrain to them. OnBaseStart() runs before OnStart, in
  // the same turn, and OnBaseDrain() runs after OnDrain, in the same task. They
  // are the exception to the rule: one that hides its own base's must call
  // that.
  static constexpr NoHook OnBaseStart = {};
  static constexpr NoHook OnBaseDrain = {};
};
// NOLINTEND(readability-identifier-naming)

// What a hook may return.
template <typename T>
concept HookResult =
    std::is_void_v<typename internal::Awaited<T>::Type> ||
    std::same_as<std::remove_cvref_t<typename internal::Awaited<T>::Type>,
                 absl::Status>;

namespace internal {

template <typename Result>
Task<absl::Status> AwaitHookResult(absl::AnyInvocable<Result()> call) {
  if constexpr (std::is_void_v<Result>) {
    call();
  } else if constexpr (std::is_same_v<Result, Task<>>) {
    co_await call();
  } else if constexpr (kIsTask<Result>) {
    co_return co_await call();
  } else {
    co_return call();
  }
  co_return absl::OkStatus();
}

}  // namespace internal

// Calls a hook when it is awaited, and gives whatever kind of result that has
// as a Status.
template <typename F>
Task<absl::Status> AwaitHook(F call) {
  return internal::AwaitHookResult<std::invoke_result_t<F&>>(std::move(call));
}

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_HOOKS_H_
