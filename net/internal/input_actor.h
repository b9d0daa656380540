// What the actors that read from a socket share: input is handled in turns, and
// waits while the actor is busy or congested.

#ifndef PINWHEEL_NET_INTERNAL_INPUT_ACTOR_H_
#define PINWHEEL_NET_INTERNAL_INPUT_ACTOR_H_

#include <utility>

#include "pinwheel/actors/actor.h"

namespace pinwheel::internal {

class InputActor : public ActorBase {
 protected:
  InputActor() = default;
  ~InputActor() = default;

  // Makes the Task that `make_task` returns the rest of the current turn, which
  // must not be a coroutine already. No input or mail is taken until it ends.
  template <typename F>
  void ExtendTurn(F make_task) {
    PerformCallable(std::move(make_task));
  }

  // The turn may stop the actor, so nothing may use that after a success.
  template <typename F>
  bool TryInput(F turn) {
    return !congested() && TryRunNow(AsRequest(std::move(turn)));
  }
  // The turn should handle some input itself. If it only resumed reading, a
  // steady flow of mail could keep the actor busy whenever the input came
  // round.
  template <typename F>
  void QueueInput(F turn) {
    auto request = AsRequest(std::move(turn));
    congested() ? WhenUncongested(std::move(request))
                : RunInTurn(std::move(request));
  }

  // Makes a drain wait for the tasks that the current turn begins.
  static void MarkTurnAsRequest();

 private:
  template <typename F>
  static auto AsRequest(F turn) {
    return [turn = std::move(turn)] {
      MarkTurnAsRequest();
      turn();
    };
  }
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_NET_INTERNAL_INPUT_ACTOR_H_
