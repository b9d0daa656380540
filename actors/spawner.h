// The ways to make an actor. A Runtime has them for top-level actors, and each
// actor has them for its children.
//
//   Ref<Store> store = runtime.Spawn<StoreActor>("orders.db");
//   Ref<Job> worker = Supervise<Worker>({.loop = kAnyLoop}, store);

#ifndef PINWHEEL_ACTORS_SPAWNER_H_
#define PINWHEEL_ACTORS_SPAWNER_H_

#include <stdexcept>
#include <type_traits>
#include <utility>

#include "pinwheel/actors/internal/core/control.h"
#include "pinwheel/actors/internal/lifecycle/spawn.h"
#include "pinwheel/actors/internal/make_actor_class.h"
#include "pinwheel/actors/options.h"
#include "pinwheel/actors/ref.h"

namespace pinwheel {
namespace internal {

template <typename A>
using RefTo = Ref<typename A::ProtocolType>;

// Keeps the overloads without options from taking them for an argument.
template <typename... Args>
inline constexpr bool kStartsWithOptions = false;
template <typename First, typename... Rest>
inline constexpr bool kStartsWithOptions<First, Rest...> =
    std::is_same_v<std::decay_t<First>, SpawnOptions>;

// The type of `.restart` in the braces that Spawn is given.
struct NoRestart {
  NoRestart() = default;
  template <typename T>
  NoRestart(T /*restart*/) {  // NOLINT(google-explicit-constructor)
    static_assert(sizeof(T) == 0,
                  "Spawn never restarts an actor, so it takes no .restart: use "
                  "Supervise");
  }
};

// `Self` has a `Parent as_parent()`.
template <typename Self>
class Spawner {
 public:
  // Makes a child that is never restarted. The arguments are moved or copied to
  // its loop, where it is constructed, and the ref works at once. A parent that
  // is stopping gets a ref that names no actor. Throws std::out_of_range for a
  // loop that the runtime lacks.
  template <typename A, typename... Args>
    requires(!kStartsWithOptions<Args...>)
  RefTo<A> Spawn(Args&&... args) {
    return SpawnWith<A>(nullptr, std::forward<Args>(args)...);
  }
  // With options in braces, where `.restart` is a compile error.
  template <typename A, typename... Args>
  RefTo<A> Spawn(BasicSpawnOptions<NoRestart> braces, Args&&... args) {
    auto& [name, loop, mailbox_limit, overflow, restart, daemon] = braces;
    const SpawnOptions options = {std::move(name), loop, mailbox_limit,
                                  overflow,        {},   daemon};
    return SpawnWith<A>(&options, std::forward<Args>(args)...);
  }
  // With a SpawnOptions. A variable may serve both Spawn and Supervise, so its
  // `restart` is ignored. A temporary with Restart::kTransient can only be a
  // mistake, and throws std::invalid_argument.
  template <typename A, typename Options, typename... Args>
    requires kStartsWithOptions<Options>
  RefTo<A> Spawn(Options&& options, Args&&... args) {
    if (!std::is_reference_v<Options> &&
        options.restart == Restart::kTransient) {
      throw std::invalid_argument(
          "Spawn never restarts an actor, so it takes no .restart: use "
          "Supervise");
    }
    return SpawnWith<A>(&options, std::forward<Args>(args)...);
  }

  // Makes a child that starts after the supervised children before it have, and
  // is restarted as `options.restart` says. A restart keeps the ref and the
  // waiting mail, and constructs the actor anew from copies of the arguments.
  template <typename A, typename... Args>
  RefTo<A> Supervise(const SpawnOptions& options, Args&&... args) {
    return SuperviseWith<A>(options, std::forward<Args>(args)...);
  }
  template <typename A, typename... Args>
    requires(!kStartsWithOptions<Args...>)
  RefTo<A> Supervise(Args&&... args) {
    return SuperviseWith<A>({}, std::forward<Args>(args)...);
  }

 private:
  friend Self;

  Spawner() = default;

  // These take the arguments by value, so that any copy that throws does so
  // before an id is taken.
  template <typename A, typename... Args>
  RefTo<A> SpawnWith(const SpawnOptions* options, Args... args) {
    const SpawnRequest request = PrepareSpawn(
        static_cast<Self&>(*this).as_parent(), kActorClass<A>, options);
    if (!request.id) return {};
    AddToParent(request, kActorClass<A>);
    RunOnLoopOf(request.id, [request, ... args = std::move(args)]() mutable {
      InitAndConstruct(request,
                       [&] { return NewInstance<A>(std::move(args)...); });
    });
    return RefTo<A>(request.id);
  }

  template <typename A, typename... Args>
  RefTo<A> SuperviseWith(const SpawnOptions& options, Args... args) {
    static_assert((std::is_copy_constructible_v<Args> && ...),
                  "a supervised actor's arguments must be copyable, since each "
                  "restart gets them again");
    const SpawnRequest request = PrepareSpawn(
        static_cast<Self&>(*this).as_parent(), kActorClass<A>, &options);
    if (!request.id) return {};
    SpawnSupervised(
        request, kActorClass<A>, options.restart,
        [... args = std::move(args)] { return NewInstance<A>(Args(args)...); });
    return RefTo<A>(request.id);
  }
};

}  // namespace internal

// Makes children of the actor whose code is running, for code that is not a
// member of its class: `CurrentActor().Spawn<Session>(socket)`.
class CurrentActor : public internal::Spawner<CurrentActor> {
 public:
  // Throws std::logic_error if the calling code does not run for an actor.
  CurrentActor();

 private:
  friend Spawner;

  internal::Parent as_parent() const { return internal::AsParent(id_); }

  internal::ActorId id_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_SPAWNER_H_
