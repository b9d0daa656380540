// Spawning: the spawner takes an id on the chosen loop and mails the actor's
// arguments there, so the ref works at once and the actor is built at home.

#ifndef PINWHEEL_ACTORS_INTERNAL_SPAWN_H_
#define PINWHEEL_ACTORS_INTERNAL_SPAWN_H_

#include <tuple>
#include <type_traits>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "pinwheel/actors/internal/actor_class.h"
#include "pinwheel/actors/internal/mail.h"
#include "pinwheel/actors/options.h"
#include "pinwheel/actors/ref.h"

namespace pinwheel::internal {

class RuntimeCore;

template <typename A>
using RefTo = Ref<typename A::ProtocolType>;

// Keeps the overload without options from taking them for an argument.
template <typename... Args>
inline constexpr bool kStartsWithOptions = false;
template <typename First, typename... Rest>
inline constexpr bool kStartsWithOptions<First, Rest...> =
    std::is_same_v<std::decay_t<First>, SpawnOptions>;

struct Birth {
  ActorId id;  // Zero if the parent is stopping.
  ActorId parent;
  const ActorClass* type;
  bool daemon;
};

// Builds a supervised actor, as often as needed.
using Recipe = absl::AnyInvocable<ActorBase*()>;

// Null options stand for the defaults.
Birth PlanBirth(RuntimeCore& core, ActorId parent, const ActorClass& type,
                const SpawnOptions* options);
void AnnounceBirth(const Birth& birth);
void Bear(const Birth& birth, absl::FunctionRef<ActorBase*()> build);
void SendSupervisedBirth(const Birth& birth, Restart restart, Recipe recipe);

template <typename A, typename... Args>
RefTo<A> SpawnOwned(RuntimeCore& core, ActorId parent,
                    const SpawnOptions* options, Args... args) {
  const Birth birth = PlanBirth(core, parent, kActorClass<A>, options);
  if (birth.id == 0) return {};
  AnnounceBirth(birth);
  SendControl(birth.id, [birth, ... args = std::move(args)]() mutable {
    Bear(birth, [&] { return NewActor<A>(std::move(args)...); });
  });
  return RefTo<A>(birth.id);
}

template <typename A, typename... Args>
RefTo<A> SpawnSupervised(RuntimeCore& core, ActorId parent,
                         const SpawnOptions& options, Args... args) {
  static_assert((std::is_copy_constructible_v<Args> && ...),
                "a supervised actor's arguments must be copyable, since each "
                "restart gets them again");
  const Birth birth = PlanBirth(core, parent, kActorClass<A>, &options);
  if (birth.id == 0) return {};
  SendSupervisedBirth(birth, options.restart, [... args = std::move(args)] {
    return NewActor<A>(Args(args)...);
  });
  return RefTo<A>(birth.id);
}

// The ways to make a child, for whatever can be a parent. `Self` tells which
// runtime and which actor that is.
template <typename Self>
class Spawner {
 public:
  // Makes a child that is never restarted. The arguments are moved or copied to
  // its loop, where it is built. Throws std::out_of_range for a loop that the
  // runtime lacks.
  template <typename A, typename... Args>
  RefTo<A> Spawn(const SpawnOptions& options, Args&&... args) {
    return SpawnOwned<A>(spawner().core(), spawner().spawner_id(), &options,
                         std::forward<Args>(args)...);
  }
  template <typename A, typename... Args>
    requires(!kStartsWithOptions<Args...>)
  RefTo<A> Spawn(Args&&... args) {
    return SpawnOwned<A>(spawner().core(), spawner().spawner_id(), nullptr,
                         std::forward<Args>(args)...);
  }

  // Makes a child that starts after the supervised children before it have, and
  // is restarted as `options.restart` says. A restart keeps the ref and the
  // waiting mail, and builds the actor anew from copies of the arguments.
  template <typename A, typename... Args>
  RefTo<A> Supervise(const SpawnOptions& options, Args&&... args) {
    return SpawnSupervised<A>(spawner().core(), spawner().spawner_id(), options,
                              std::forward<Args>(args)...);
  }
  template <typename A, typename... Args>
    requires(!kStartsWithOptions<Args...>)
  RefTo<A> Supervise(Args&&... args) {
    return Supervise<A>(SpawnOptions(), std::forward<Args>(args)...);
  }

 private:
  friend Self;

  Spawner() = default;
  Self& spawner() { return static_cast<Self&>(*this); }
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_SPAWN_H_
