// The parent of the actor for one key, which relays that key's mail. Its own
// mailbox holds the mail until the key's previous supervisor has stopped, and
// as a supervisor it gives the key a restart budget of its own.

#ifndef PINWHEEL_ACTORS_PATTERNS_INTERNAL_KEY_SUPERVISOR_H_
#define PINWHEEL_ACTORS_PATTERNS_INTERNAL_KEY_SUPERVISOR_H_

#include <functional>
#include <memory>
#include <tuple>
#include <utility>

#include "pinwheel/actors/actor.h"
#include "pinwheel/actors/relay.h"

namespace pinwheel::internal {

template <typename P, typename Key>
class KeySupervisor final : public Actor<P> {
 public:
  // Calls StartActor.
  using Launch = std::function<void(KeySupervisor&, const Key&)>;

  KeySupervisor(Key key, AnyRef predecessor,
                std::shared_ptr<const Launch> launch)
      : key_(std::move(key)),
        predecessor_(predecessor),
        launch_(std::move(launch)) {}

  Task<> OnStart() const {
    if (predecessor_) std::ignore = co_await predecessor_.Stopped();
  }

  template <typename A, typename... Args>
  void StartActor(const Supervision& supervision, const SpawnOptions& options,
                  const Args&... args) {
    this->SetSupervision(supervision);
    actor_ = this->template Supervise<A>(options, args...);
  }

  template <typename M, typename... R>
  void On(M message, R... responder) {
    RelayTo(Current(), std::move(message), std::move(responder)...);
  }

 private:
  // Mail starts the actor, and another if that one has stopped for good.
  Ref<P> Current() {
    if (!actor_.alive()) [[unlikely]] {
      (*launch_)(*this, key_);
    }
    return actor_;
  }

  Key key_;
  AnyRef predecessor_;
  std::shared_ptr<const Launch> launch_;
  Ref<P> actor_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_PATTERNS_INTERNAL_KEY_SUPERVISOR_H_
