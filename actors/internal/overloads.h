// Tells which of an actor's `On` and `Accepts` overloads a message would reach.
//
// C++ would quietly convert a double to call On(int), or one message to
// another. So a message that is a number, an enum or a pointer, or that
// converts to a number or to another message of its protocol, needs an overload
// for exactly its type. Any other may be taken as a base class or a view.

#ifndef PINWHEEL_ACTORS_INTERNAL_OVERLOADS_H_
#define PINWHEEL_ACTORS_INTERNAL_OVERLOADS_H_

#include <concepts>
#include <type_traits>
#include <utility>

#include "pinwheel/actors/protocol.h"
#include "pinwheel/actors/responder.h"

namespace pinwheel::internal {

// An argument that converts to M and to nothing else.
template <typename M>
struct Exactly {
  template <typename T>
    requires std::same_as<std::remove_const_t<T>, M>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

// An argument that binds to a reference to any of the Ms.
template <typename... Ms>
struct AnyOf {
  template <typename T>
    requires(std::same_as<std::remove_const_t<T>, Ms> || ...)
  operator T&() const;  // NOLINT(google-explicit-constructor)
};

template <typename M, typename Other>
concept ConvertsToOther =
    !std::is_same_v<M, Other> && std::is_convertible_v<M, Other>;

template <typename M, typename Messages>
inline constexpr bool kNeedsExactOverload = false;

// A message such as std::any takes Exactly<M> too, which would make the test
// for an exact overload ambiguous. Such a conversion loses nothing.
template <typename M, typename... Ms>
  requires(std::is_scalar_v<M> || std::is_convertible_v<M, double> ||
           (ConvertsToOther<M, Ms> || ...))
inline constexpr bool kNeedsExactOverload<M, MessageList<Ms...>> =
    !((!std::is_same_v<M, Ms> && std::is_convertible_v<Exactly<M>, Ms>) || ...);

template <typename A, typename M>
concept MayConvert =
    !kNeedsExactOverload<M, typename A::ProtocolType::Messages>;

// In these, `State` is empty, or the state that a StateMachine's handler takes
// first. A template never converts its argument, so one that takes M is exact.

template <typename A, typename M, typename... State>
concept CallsOn = requires(A& actor, M&& message, State&... state) {
  actor.On(state..., std::move(message));
};
template <typename A, typename M, typename... State>
concept CallsOnWithResponder =
    requires(A& actor, M&& message, State&... state) {
      actor.On(state..., std::move(message), Responder<typename M::Reply>());
    };

template <typename A, typename M, typename... State>
concept HandlesAtOnce =
    CallsOn<A, M, State...> &&
    (MayConvert<A, M> || requires(A& actor, M&& message, State&... state) {
      actor.template On<>(state..., std::move(message));
    } || CallsOn<A, Exactly<M>, State...>);

template <typename A, typename M, typename... State>
concept HandlesWithResponder =
    CallsOnWithResponder<A, M, State...> &&
    (MayConvert<A, M> ||
     requires(A& actor, M&& message, Responder<typename M::Reply>&& responder, State&... state) {
       actor.template On<>(state..., std::move(message), std::move(responder));
     } ||
     requires(A& actor, Responder<typename M::Reply>&& responder, State&... state) {
       actor.On(state..., Exactly<M>(), std::move(responder));
     });

template <typename A, typename M, typename... State>
concept Handles =
    HandlesAtOnce<A, M, State...> || HandlesWithResponder<A, M, State...>;

template <typename A, typename M>
concept CallsAccepts = requires(A& actor, const M& message) {
  { actor.Accepts(message) } -> std::convertible_to<bool>;
};

template <typename A, typename M>
concept HasAccepts = CallsAccepts<A, M> &&
                     (MayConvert<A, M> || requires(A& actor, const M& message) {
                       actor.template Accepts<>(message);
                     } || CallsAccepts<A, Exactly<M>>);

// Whether A has an Accepts for M that cannot be called: it is private, say.
// Such an overload still makes a call ambiguous, if the argument also fits the
// sound overload for `Known`.
template <typename A, typename M, typename Known>
concept HidesAccepts =
    !CallsAccepts<A, M> && HasAccepts<A, Known> &&
    CallsAccepts<A, AnyOf<Known>> && !CallsAccepts<A, AnyOf<Known, M>>;

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_OVERLOADS_H_
