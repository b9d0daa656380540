// Builds the table of handlers and hooks for an actor's class, and explains at
// compile time what is missing from it.

#ifndef PINWHEEL_ACTORS_INTERNAL_ACTOR_CLASS_H_
#define PINWHEEL_ACTORS_INTERNAL_ACTOR_CLASS_H_

#include <array>
#include <concepts>
#include <new>
#include <type_traits>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "pinwheel/actors/internal/mail.h"
#include "pinwheel/actors/internal/perform.h"
#include "pinwheel/actors/internal/slot.h"
#include "pinwheel/actors/protocol.h"
#include "pinwheel/actors/responder.h"
#include "pinwheel/mailbox/pool.h"
#include "pinwheel/mailbox/type_name.h"

namespace pinwheel::internal {

// Sets the current actor's message aside until it calls Unstash.
void Stash(Envelope& mail);

// `State` is empty, or the state that a StateMachine's handler takes first.
template <typename A, typename M, typename... State>
concept HandlesAtOnce = requires(A& actor, M&& message, State&... state) {
  actor.On(state..., std::move(message));
};
template <typename A, typename M, typename... State>
concept HandlesLater = requires(A& actor, M&& message, State&... state) {
  actor.On(state..., std::move(message), Responder<typename M::Reply>());
};
template <typename A, typename M, typename... State>
concept Handles = HandlesAtOnce<A, M, State...> || HandlesLater<A, M, State...>;

template <typename M, typename A, typename... State>
void CallHandler(A& actor, Envelope& mail, State&... state) {
  const Payload<Packed<M>> packed(mail);
  M& message = MessageIn<M>(mail);
  const auto call = [&](M& kept) -> decltype(auto) {
    if constexpr (HandlesLater<A, M, State...>) {
      return actor.On(state..., std::move(kept),
                      Responder<typename M::Reply>((*packed).reply_to));
    } else {
      return actor.On(state..., std::move(kept));
    }
  };
  using Result = decltype(call(message));
  if constexpr (Request<M> && !HandlesLater<A, M, State...>) {
    using Value = ValueOf<typename M::Reply>;
    static_assert(Produces<Result, Value>(),
                  "the handler's return type does not match the message's "
                  "Reply");
    if constexpr (Produces<Result, Value>()) {
      Perform<Value>(message, (*packed).reply_to, call);
    }
  } else {
    static_assert(Produces<Result, OneWay>(),
                  "a handler returns a value only for a message that declares "
                  "`using Reply`");
    Perform<OneWay>(message, 0, call);
  }
}

// Finds the handler for a message. state_machine.h has another way.
template <typename A>
struct Dispatcher {
  template <typename M>
  static void Dispatch(A& actor, Envelope& mail) {
    static_assert(Handles<A, M>,
                  "the actor has no public On() for a message of its protocol");
    if constexpr (Handles<A, M>) CallHandler<M>(actor, mail);
  }
};

template <typename A, typename M>
void Handle(ActorBase* base, Envelope& mail) {
  A& actor = static_cast<A&>(*base);
  if constexpr (requires(const M& message) { actor.Accepts(message); }) {
    try {
      if (!actor.Accepts(std::as_const(MessageIn<M>(mail)))) return Stash(mail);
    } catch (...) {
      const Payload<Packed<M>> packed(mail);
      return FailOnException(ReplyAddressOf(mail));
    }
  }
  Dispatcher<A>::template Dispatch<M>(actor, mail);
}

template <typename A, typename Messages>
inline constexpr auto kHandlers = nullptr;
template <typename A, typename... Ms>
inline constexpr auto kHandlers<A, MessageList<Ms...>> =
    std::array<Handler, sizeof...(Ms)>{&Handle<A, Ms>...};

template <typename A>
struct ActorMemory {
  static constexpr bool kPooled =
      alignof(A) <= __STDCPP_DEFAULT_NEW_ALIGNMENT__;

  static void* Allocate() {
    return kPooled ? mailbox::Pool::Allocate(sizeof(A))
                   : ::operator new(sizeof(A), std::align_val_t{alignof(A)});
  }
  static void Free(void* memory) {
    kPooled ? mailbox::Pool::Free(memory, sizeof(A))
            : ::operator delete(memory, std::align_val_t{alignof(A)});
  }
};

template <typename A, typename... Args>
ActorBase* NewActor(Args&&... args) {
  static_assert(std::is_constructible_v<A, Args...>,
                "the actor has no public constructor for these arguments, "
                "which are passed by value");
  void* memory = ActorMemory<A>::Allocate();
  absl::Cleanup free = [memory] { ActorMemory<A>::Free(memory); };
  A* actor = ::new (memory) A(std::forward<Args>(args)...);
  std::move(free).Cancel();
  return actor;
}

// A hook that is private, or has the wrong parameters, would silently not run.
// Its name gives it away, by being ambiguous in a class with both as bases.
struct HookNames {
  void OnStart();
  void OnDrain();
  void OnStop();
};
template <typename A>
struct WithHookNames : A, HookNames {};

template <typename A>
constexpr ActorClass MakeActorClass() {
  ActorClass type = {
      .handlers = kHandlers<A, typename A::ProtocolType::Messages>.data(),
      .destroy =
          [](ActorBase* base) {
            A* actor = static_cast<A*>(base);
            actor->A::~A();
            ActorMemory<A>::Free(actor);
          },
      .name = mailbox::TypeName<A>()};
  using Probe =
      std::conditional_t<std::is_final_v<A>, HookNames, WithHookNames<A>>;
  if constexpr (requires(A& actor) { actor.OnStart(); }) {
    type.start = [](ActorBase* base) {
      PerformCallable([base] { return static_cast<A*>(base)->OnStart(); });
    };
  } else {
    static_assert(
        requires { &Probe::OnStart; },
        "OnStart must be public and take no parameter");
  }
  if constexpr (requires(A& actor) { actor.OnDrain(); }) {
    type.drain = [](ActorBase* base) {
      PerformCallable([base] { return static_cast<A*>(base)->OnDrain(); },
                      FiberKind::kTask);
    };
  } else {
    static_assert(
        requires { &Probe::OnDrain; },
        "OnDrain must be public and take no parameter");
  }
  if constexpr (requires(A& actor, const absl::Status& reason) {
                  { actor.OnStop(reason) } -> std::same_as<void>;
                }) {
    type.stop = [](ActorBase* base, const absl::Status& reason) {
      static_cast<A*>(base)->OnStop(reason);
    };
  } else {
    static_assert(
        requires { &Probe::OnStop; },
        "the stop hook is a public void OnStop(const absl::Status&)");
  }
  return type;
}

template <typename A>
inline constexpr ActorClass kActorClass = MakeActorClass<A>();

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_ACTOR_CLASS_H_
