// Finds a state machine's handlers that can never be called. Another state may
// have a sound handler for the same message, and the message would then be
// stashed in this one without a word.

#ifndef PINWHEEL_ACTORS_INTERNAL_STATE_CHECKS_H_
#define PINWHEEL_ACTORS_INTERNAL_STATE_CHECKS_H_

#include <type_traits>
#include <utility>

#include "pinwheel/actors/internal/overloads.h"

namespace pinwheel::internal {

template <typename A, typename M, typename... States>
inline constexpr bool kSomeStateHandles =
    Handles<A, M> || (Handles<A, M, States> || ...);

template <typename A, typename M, typename... State>
concept CallsEitherOn =
    CallsOn<A, M, State...> || CallsOnWithResponder<A, M, State...>;

// An argument that converts to a Responder of any type.
struct AnyResponder {
  template <typename T>
  operator Responder<T>() const;  // NOLINT(google-explicit-constructor)
};

// It takes the message by a reference that is not const, or has the wrong
// Responder.
template <typename A, typename M, typename State>
concept HasWrongParameters =
    !CallsEitherOn<A, M, State> &&
    (CallsOn<A, M&, State> || requires(A& actor, State& state, M&& message) {
      actor.On(state, std::move(message), AnyResponder());
    });

// The compiler refuses this class if a handler is private, and makes protected
// ones public.
template <typename A>
struct WithPublicHandlers : A {
  using A::On;
};

// Nothing can derive from a final class. There, a handler that is not public
// shows by making a call ambiguous, if the state also fits the sound handler
// for `Known`.
template <typename A, typename M, typename State, typename Known>
concept IsAmbiguousWith =
    CallsEitherOn<A, M, Known> && CallsEitherOn<A, M, AnyOf<Known>> &&
    !CallsEitherOn<A, M, AnyOf<Known, State>>;

template <typename A, typename M, typename State, typename... States>
concept IsNotPublic =
    !CallsEitherOn<A, M, State> &&
    ((std::is_final_v<A> && (IsAmbiguousWith<A, M, State, States> || ...)) ||
     (!std::is_final_v<A> && CallsEitherOn<WithPublicHandlers<A>, M, State>));

template <typename A, typename M, typename... States>
inline constexpr bool kStateHandlersAreCallable =
    !((HasWrongParameters<A, M, States> ||
       IsNotPublic<A, M, States, States...>) ||
      ...);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_STATE_CHECKS_H_
