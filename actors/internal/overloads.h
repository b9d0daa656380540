// Tells which of an actor's `On` and `Accepts` overloads a message would reach.
//
// C++ would quietly convert a double to call On(int), or one message to
// another. So a message that is a number, an enum or a pointer, or that
// converts to a number or to another message of its protocol, needs an overload
// for exactly its type, which may come from a template. Any other message may
// be taken as a base class or a view.
//
// In what follows, `State` is empty, or the state that a StateMachine's handler
// takes first.

#ifndef PINWHEEL_ACTORS_INTERNAL_OVERLOADS_H_
#define PINWHEEL_ACTORS_INTERNAL_OVERLOADS_H_

#include <concepts>
#include <type_traits>
#include <utility>

#include "pinwheel/actors/protocol.h"
#include "pinwheel/actors/responder.h"

namespace pinwheel::internal {

template <typename M, typename Messages>
inline constexpr bool kNeedsExactOverload = false;
template <typename M, typename... Ms>
inline constexpr bool kNeedsExactOverload<M, MessageList<Ms...>> =
    std::is_scalar_v<M> || std::is_convertible_v<M, double> ||
    ((!std::is_same_v<M, Ms> && std::is_convertible_v<M, Ms>) || ...);

template <typename A, typename M>
concept MayConvert =
    !kNeedsExactOverload<M, typename A::ProtocolType::Messages>;

// An argument that binds to a reference to any of the Ts, and to nothing else.
template <typename... Ts>
struct AnyOf {
  template <typename T>
    requires(std::same_as<std::remove_const_t<T>, Ts> || ...)
  operator T&() const;  // NOLINT(google-explicit-constructor)
};

// Whether a call compiles, with or without a conversion.

template <typename A, typename M, typename... State>
concept CallsOn = requires(A& actor, M&& message, State&... state) {
  actor.On(state..., std::forward<M>(message));
};
template <typename A, typename M, typename... State>
concept CallsOnWithResponder =
    requires(A& actor, M&& message, State&... state) {
      actor.On(state..., std::move(message), Responder<typename M::Reply>());
    };
template <typename A, typename M>
concept CallsAccepts = requires(A& actor, const M& message) {
  { actor.Accepts(message) } -> std::convertible_to<bool>;
};

// Whether there is an overload with exactly these parameters. A cast to a
// pointer picks one by its signature, and converts no argument.

template <typename A, typename R, typename... Params>
concept HasOnSignature =
    requires { static_cast<R (A::*)(Params...)>(&A::On); } ||
    requires { static_cast<R (A::*)(Params...) const>(&A::On); } ||
    requires { static_cast<R (*)(Params...)>(&A::On); } ||
    requires { static_cast<R (A::*)(Params...)&>(&A::On); } ||
    requires { static_cast<R (A::*)(Params...) const&>(&A::On); };

// With the state, if any, by reference, by const reference or by value.
template <typename A, typename R, typename Param, typename... State>
concept HasOnTaking = HasOnSignature<A, R, State&..., Param> ||
                      HasOnSignature<A, R, const State&..., Param> ||
                      HasOnSignature<A, R, State..., Param>;
template <typename A, typename R, typename Param, typename Last,
          typename... State>
concept HasOnTakingTwo = HasOnSignature<A, R, State&..., Param, Last> ||
                         HasOnSignature<A, R, State&..., Param, Last&&> ||
                         HasOnSignature<A, R, const State&..., Param, Last> ||
                         HasOnSignature<A, R, State..., Param, Last>;

template <typename A, typename R, typename M, typename... State>
concept HasExactOn =
    (std::is_pointer_v<M> &&
     HasOnTaking<A, R, const std::remove_pointer_t<M>*, State...>) ||
    HasOnTaking<A, R, M, State...> || HasOnTaking<A, R, M&&, State...> ||
    HasOnTaking<A, R, const M&, State...>;
template <typename A, typename R, typename M, typename Last, typename... State>
concept HasExactOnWith = HasOnTakingTwo<A, R, M, Last, State...> ||
                         HasOnTakingTwo<A, R, M&&, Last, State...> ||
                         HasOnTakingTwo<A, R, const M&, Last, State...>;

template <typename A, typename R, typename Param>
concept HasAcceptsSignature =
    requires { static_cast<R (A::*)(Param) const>(&A::Accepts); } || requires {
      static_cast<R (A::*)(Param)>(&A::Accepts);
    } || requires { static_cast<R (*)(Param)>(&A::Accepts); };

// Such a cast would compile the body of a template with a deduced return type,
// even one that is not meant for M. A template cannot deduce its argument from
// braces, and braces refuse to narrow, so these settle most scalars before any
// cast.
template <typename A, typename M, typename... State>
concept PlainOnTakesScalar =
    std::is_scalar_v<M> && requires(A& actor, M message, State&... state) {
      actor.On(state..., {message});
      actor.On(state..., {AnyOf<M>()});
    };
template <typename A, typename M>
concept PlainAcceptsTakesScalar =
    std::is_scalar_v<M> && requires(A& actor, M message) {
      actor.Accepts({message});
      actor.Accepts({AnyOf<M>()});
    };

template <typename A, typename... Args>
using OnResult = decltype(std::declval<A&>().On(std::declval<Args>()...));
template <typename A, typename M>
using AcceptsResult =
    decltype(std::declval<A&>().Accepts(std::declval<const M&>()));

// Whether a call compiles, and converts nothing that it must not.

template <typename A, typename M, typename... State>
concept HandlesAtOnce =
    CallsOn<A, M, State...> &&
    (MayConvert<A, M> || PlainOnTakesScalar<A, M, State...> ||
     HasExactOn<A, OnResult<A, State&..., M>, M, State...>);

template <typename A, typename M, typename... State>
concept HandlesWithResponder =
    CallsOnWithResponder<A, M, State...> &&
    (MayConvert<A, M> ||
     HasExactOnWith<A, OnResult<A, State&..., M, Responder<typename M::Reply>>,
                    M, Responder<typename M::Reply>, State...>);

template <typename A, typename M, typename... State>
concept Handles =
    HandlesAtOnce<A, M, State...> || HandlesWithResponder<A, M, State...>;

template <typename A, typename M>
concept HasAccepts = CallsAccepts<A, M> &&
                     (MayConvert<A, M> || PlainAcceptsTakesScalar<A, M> ||
                      HasAcceptsSignature<A, AcceptsResult<A, M>, M> ||
                      HasAcceptsSignature<A, AcceptsResult<A, M>, const M&>);

// Whether A has an Accepts for M that cannot be called: it is private, say.
// Such an overload still makes a call ambiguous, if the argument also fits the
// sound overload for `Known`.
template <typename A, typename M, typename Known>
concept HidesAccepts =
    !CallsAccepts<A, M> && HasAccepts<A, Known> &&
    (requires(A& actor, M&& message) { actor.Accepts(std::move(message)); } ||
     (CallsAccepts<A, AnyOf<Known>> && !CallsAccepts<A, AnyOf<Known, M>>));

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_OVERLOADS_H_
