// Finds an actor's hooks, and explains at compile time what is wrong with one.

#ifndef PINWHEEL_ACTORS_INTERNAL_HOOK_TABLE_H_
#define PINWHEEL_ACTORS_INTERNAL_HOOK_TABLE_H_

#include <concepts>
#include <type_traits>

#include "pinwheel/actors/hooks.h"
#include "pinwheel/actors/internal/core/actor_class.h"
#include "pinwheel/actors/internal/core/mail.h"
#include "pinwheel/actors/internal/lifecycle/invoke.h"

namespace pinwheel::internal {

template <typename A>
concept HasOnStart = requires(A& actor) {
  { actor.OnStart() } -> HookResult;
};
template <typename A>
concept HasOnBaseStart = requires(A& actor) {
  { actor.OnBaseStart() } -> HookResult;
};
template <typename A>
concept HasOnDrain = requires(A& actor) {
  { actor.OnDrain() } -> HookResult;
};
template <typename A>
concept HasOnBaseDrain = requires(A& actor) {
  { actor.OnBaseDrain() } -> HookResult;
};
template <typename A>
concept HasOnStop = requires(A& actor, const absl::Status& reason) {
  { actor.OnStop(reason) } -> std::same_as<void>;
};

template <typename A>
constexpr void CheckHooks() {
  static_assert(
      HasOnStart<A> ||
          requires {
            { A::OnStart } -> UndefinedHook;
          },
      "OnStart must be public, take no parameter, and return void, "
      "absl::Status or a Task of one; one from a second base class needs a "
      "`using`");
  static_assert(
      HasOnDrain<A> ||
          requires {
            { A::OnDrain } -> UndefinedHook;
          },
      "OnDrain must be public, take no parameter, and return void, "
      "absl::Status or a Task of one; one from a second base class needs a "
      "`using`");
  static_assert(
      HasOnStop<A> ||
          requires {
            { A::OnStop } -> UndefinedHook;
          },
      "OnStop must be a public void OnStop(const absl::Status&); one from a "
      "second base class needs a `using`");
  static_assert(
      HasOnBaseStart<A> ||
          requires {
            { A::OnBaseStart } -> UndefinedHook;
          },
      "OnBaseStart must be public, take no parameter, and return void, "
      "absl::Status or a Task of one");
  static_assert(
      HasOnBaseDrain<A> ||
          requires {
            { A::OnBaseDrain } -> UndefinedHook;
          },
      "OnBaseDrain must be public, take no parameter, and return void, "
      "absl::Status or a Task of one");
}

// The second is not started if the first fails or stops the actor.
Task<absl::Status> AwaitBothHooks(Task<absl::Status> first,
                                  Task<absl::Status> second);

template <typename A>
auto CallStartHooks(A& actor) {
  if constexpr (!HasOnBaseStart<A>) {
    return actor.OnStart();
  } else if constexpr (!HasOnStart<A>) {
    return actor.OnBaseStart();
  } else {
    return AwaitBothHooks(AwaitHook([&actor] { return actor.OnBaseStart(); }),
                          AwaitHook([&actor] { return actor.OnStart(); }));
  }
}

template <typename A>
auto CallDrainHooks(A& actor) {
  if constexpr (!HasOnBaseDrain<A>) {
    return actor.OnDrain();
  } else if constexpr (!HasOnDrain<A>) {
    return actor.OnBaseDrain();
  } else {
    return AwaitBothHooks(AwaitHook([&actor] { return actor.OnDrain(); }),
                          AwaitHook([&actor] { return actor.OnBaseDrain(); }));
  }
}

template <typename A>
constexpr void AddHooks(ActorClass& type) {
  CheckHooks<A>();
  if constexpr (HasOnStart<A> || HasOnBaseStart<A>) {
    type.start = [](void* instance) {
      InvokeCallable(
          [instance] { return CallStartHooks(*static_cast<A*>(instance)); });
    };
  }
  if constexpr (HasOnDrain<A> || HasOnBaseDrain<A>) {
    type.drain = [](void* instance) {
      InvokeCallable(
          [instance] { return CallDrainHooks(*static_cast<A*>(instance)); },
          RunAs::kTask);
    };
  }
  if constexpr (HasOnStop<A>) {
    type.stop = [](void* instance, const absl::Status& reason) {
      static_cast<A*>(instance)->OnStop(reason);
    };
  }
}

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_HOOK_TABLE_H_
