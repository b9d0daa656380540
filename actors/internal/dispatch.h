// Calls the `On` for a message, and explains at compile time what is wrong with
// it. The compiler prints the condition of a static_assert that fails, and so
// each condition here is a constant that names the actor and the message.

#ifndef PINWHEEL_ACTORS_INTERNAL_DISPATCH_H_
#define PINWHEEL_ACTORS_INTERNAL_DISPATCH_H_

#include <type_traits>
#include <utility>

#include "pinwheel/actors/hooks.h"
#include "pinwheel/actors/internal/ask/message.h"
#include "pinwheel/actors/internal/core/stash.h"
#include "pinwheel/actors/internal/lifecycle/invoke.h"
#include "pinwheel/actors/internal/overloads.h"
#include "pinwheel/actors/protocol.h"
#include "pinwheel/actors/responder.h"

namespace pinwheel::internal {

template <typename A, typename M>
inline constexpr bool kHasHandler = Handles<A, M>;
template <typename M, typename Result, typename Reply>
inline constexpr bool kReturnsReply = Produces<Result, Reply>();

template <typename A, typename M>
inline constexpr bool kAcceptsIsExact = HasAccepts<A, M> || !CallsAccepts<A, M>;
template <typename A, typename M, typename... Ms>
inline constexpr bool kAcceptsIsCallable = !(HidesAccepts<A, M, Ms> || ...);

template <typename A, typename M, typename... Ms>
constexpr void CheckAcceptsFor() {
  static_assert(kAcceptsIsExact<A, M>,
                "this message would be converted to call the Accepts() of "
                "another type: give it one of its own");
  static_assert(
      kAcceptsIsCallable<A, M, Ms...>,
      "the Accepts() for this message must be a public bool Accepts(const M&)");
}

template <typename A, typename... Ms>
constexpr void CheckAccepts(MessageList<Ms...> /*messages*/) {
  if constexpr (!requires {
                  { A::Accepts } -> UndefinedHook;
                }) {
    static_assert((CallsAccepts<A, Ms> || ...),
                  "Accepts must be a public bool Accepts(const M&), for a "
                  "message M of the protocol");
    (CheckAcceptsFor<A, Ms, Ms...>(), ...);
  }
}

// Calls the handler that Handles<A, M, State...> has found.
template <typename M, typename A, typename... State>
void CallOn(A& actor, Envelope& mail, State&... state) {
  constexpr bool kTakesResponder = HandlesWithResponder<A, M, State...>;
  const Payload<PayloadOf<M>> destroyed_at_end(mail);
  M& message = MessageIn<M>(mail);
  const auto call = [&](M& kept) -> decltype(auto) {
    if constexpr (kTakesResponder) {
      return actor.On(state..., std::move(kept),
                      Responder<typename M::Reply>(ReplyAddressIn<M>(mail)));
    } else {
      return actor.On(state..., std::move(kept));
    }
  };
  using Result = decltype(call(message));
  if constexpr (Request<M> && !kTakesResponder) {
    using Value = ValueOf<typename M::Reply>;
    static_assert(
        kReturnsReply<M, Result, Value>,
        "the handler's return type does not match the message's Reply");
    if constexpr (kReturnsReply<M, Result, Value>)
      InvokeHandler<Value>(message, ReplyAddressIn<M>(mail), call);
  } else {
    static_assert(kReturnsReply<M, Result, OneWay>,
                  "a handler returns a value only for a message that declares "
                  "`using Reply`");
    InvokeHandler<OneWay>(message, {}, call);
  }
}

// Finds the handler for a message. state_machine.h specialises it.
template <typename A>
struct Dispatcher {
  template <typename M>
  static void Dispatch(A& actor, Envelope& mail) {
    static_assert(kHasHandler<A, M>,
                  "the actor has no public On() for a message of its protocol; "
                  "one for another type does not count");
    if constexpr (kHasHandler<A, M>) CallOn<M>(actor, mail);
  }
};

// An entry of ActorClass::handlers.
template <typename A, typename M>
void HandleMessage(void* instance, Envelope& mail) {
  A& actor = *static_cast<A*>(instance);
  if constexpr (HasAccepts<A, M>) {
    try {
      if (!actor.Accepts(std::as_const(MessageIn<M>(mail))))
        return Stash(mail, Decline::kThisMessage);
    } catch (...) {
      const Payload<PayloadOf<M>> destroyed_at_end(mail);
      return FailAndTellAsker(ReplyAddressIn<M>(mail));
    }
  }
  Dispatcher<A>::template Dispatch<M>(actor, mail);
}

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_DISPATCH_H_
