// An actor whose handlers depend on its state. A message that the current state
// has no handler for waits, and is offered again after each change of state.
//
//   struct Closed {};
//   struct Open { int visitors = 0; };
//
//   class DoorActor : public StateMachine<Door, Closed, Open> {
//    public:
//     void On(Closed&, Unlock) { Become(Open{}); }
//     void On(Open& open, Enter) { ++open.visitors; }
//     void On(Lock) { Become(Closed{}); }  // In any other state.
//   };

#ifndef PINWHEEL_ACTORS_STATE_MACHINE_H_
#define PINWHEEL_ACTORS_STATE_MACHINE_H_

#include <optional>
#include <utility>
#include <variant>

#include "pinwheel/actors/actor.h"
#include "pinwheel/actors/internal/state_checks.h"

namespace pinwheel {

// It begins in the first state.
template <typename P, typename... States>
class StateMachine : public Actor<P> {
 public:
  using MachineType = StateMachine;

 protected:
  StateMachine() = default;
  explicit StateMachine(std::variant<States...> initial)
      : state_(std::move(initial)) {}

  // The running handler's state stays valid until the handler ends.
  template <typename State>
  void Become(State state) {
    next_.emplace(std::move(state));
    this->Unstash();
  }

  // The state that the next message will find, or null if that is another.
  template <typename State>
  State* state() {
    return std::get_if<State>(next_ ? &*next_ : &state_);
  }

 private:
  template <typename A>
  friend struct internal::Dispatcher;

  template <typename M, typename A>
  void Dispatch(A& actor, mailbox::Envelope& mail) {
    using internal::Handles;
    static_assert(internal::kSomeStateHandles<A, M, States...>,
                  "no state has a public On() for a message of the protocol");
    static_assert(internal::kStateHandlersAreCallable<A, M, States...>,
                  "a state's On() for this message is not public, or has the "
                  "wrong parameters");
    if (next_) {
      state_ = *std::move(next_);
      next_.reset();
    }
    std::visit(
        [&]<typename State>(State& current) {
          if constexpr (Handles<A, M, State>) {
            internal::CallOn<M>(actor, mail, current);
          } else if constexpr (Handles<A, M>) {
            internal::CallOn<M>(actor, mail);
          } else {
            internal::Stash(mail, internal::Decline::kWholeType);
          }
        },
        state_);
  }

  std::variant<States...> state_;
  std::optional<std::variant<States...>> next_;
};

namespace internal {

template <typename A>
  requires requires { typename A::MachineType; }
struct Dispatcher<A> {
  template <typename M>
  static void Dispatch(A& actor, Envelope& mail) {
    static_cast<typename A::MachineType&>(actor).template Dispatch<M>(actor,
                                                                      mail);
  }
};

}  // namespace internal
}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_STATE_MACHINE_H_
