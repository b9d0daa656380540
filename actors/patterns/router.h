// Routers: actors that pass each message on to workers with the same protocol.
//
//   Ref<Resizer> pool = runtime.Spawn<LeastLoadedRouter<ResizerActor>>(
//       PoolOptions{.workers = 8}, quality);
//   Ref<Cache> group = runtime.Spawn<HashRouter<Cache>>(std::vector{a, b});
//
// Given an actor's class, a router supervises a pool of them, built from copies
// of its further arguments. Given a protocol, it routes to existing actors,
// which it does not own. Replies go straight to the asker. A worker that stops
// for good leaves the rotation, and the router stops with the last one.

#ifndef PINWHEEL_ACTORS_PATTERNS_ROUTER_H_
#define PINWHEEL_ACTORS_PATTERNS_ROUTER_H_

#include <cstddef>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/actors/patterns/internal/routing.h"
#include "pinwheel/actors/relay.h"
#include "pinwheel/loop/when.h"

namespace pinwheel {

struct PoolOptions {
  // Zero stands for the number of loops.
  size_t workers = 0;
  // Unless it names a loop, the workers are spread.
  SpawnOptions worker = {};
  // Whatever it says, the workers stop together.
  Supervision supervision = {};
};

namespace internal {

template <typename T>
struct ProtocolOf {
  using Type = T;
};
template <typename A>
  requires std::is_base_of_v<ActorBase, A>
struct ProtocolOf<A> {
  using Type = typename A::ProtocolType;
};

// Makes and watches a router's workers.
template <typename T, typename Policy>
class RouterBase : public Actor<typename ProtocolOf<T>::Type> {
  using P = typename ProtocolOf<T>::Type;

 public:
  template <typename... Args>
    requires(!std::is_same_v<T, P>)
  explicit RouterBase(PoolOptions options = {}, const Args&... args) {
    options.worker.loop = options.worker.loop.value_or(kAnyLoop);
    options.supervision.stop_together = true;
    this->SetSupervision(options.supervision);
    const size_t count =
        options.workers != 0 ? options.workers : this->runtime().loop_count();
    for (size_t i = 0; i < count; ++i) {
      Add(this->template Supervise<T>(options.worker, args...));
    }
  }

  explicit RouterBase(const std::vector<Ref<P>>& workers)
    requires std::is_same_v<T, P>
  {
    if (workers.empty()) throw std::invalid_argument("a router needs a worker");
    for (const Ref<P> worker : workers) Add(worker);
  }

 protected:
  std::vector<Ref<P>> workers_;  // By place.
  Policy policy_;

 private:
  void Add(Ref<P> worker) {
    workers_.push_back(worker);
    this->Watch(worker, [this, place = policy_.Add(worker)](
                            const absl::Status& reason) {
      policy_.Remove(place);
      if (!policy_.live().empty()) return;
      reason.ok() ? this->Stop() : this->Fail(reason);
    });
  }
};

// Passes each message to the one worker that the policy chooses.
template <typename T, typename Policy>
class Router final : public RouterBase<T, Policy> {
 public:
  using RouterBase<T, Policy>::RouterBase;

  template <typename M, typename... R>
  void On(M message, R... responder) {
    const size_t place = this->policy_.Choose(message);
    RelayTo(this->workers_[place], std::move(message), std::move(responder)...);
    this->policy_.OnSent(place);
  }
};

}  // namespace internal

// Each worker in turn.
template <typename T>
using RoundRobinRouter = internal::Router<T, internal::RoundRobin>;

// The worker with the fewest unfinished messages, counting the one in hand.
template <typename T>
using LeastLoadedRouter = internal::Router<T, internal::LeastLoaded>;

// The same worker for the same `message.routing_key()`, which is anything that
// std::hash accepts. If a worker leaves, only its keys move. A router with one
// more worker at the end moves only the keys that the new one gets.
template <typename T>
using HashRouter = internal::Router<T, internal::ConsistentHash>;

// A copy to every worker. A request is answered when all have answered: with
// the first error among them, or else with the first worker's reply.
template <typename T>
class BroadcastRouter final
    : public internal::RouterBase<T, internal::WorkerSet> {
 public:
  using internal::RouterBase<T, internal::WorkerSet>::RouterBase;

  template <typename M>
  void On(const M& message) {
    static_assert(std::is_copy_constructible_v<M>,
                  "a message that is broadcast must be copyable");
    for (const size_t place : this->policy_.live())
      this->workers_[place].Send(message);
  }

  template <Request M>
  void On(const M& request, Responder<typename M::Reply> responder) {
    if (!responder.pending()) return On(request);
    // The asker has a deadline of its own.
    auto all = WhenAll(this->policy_.live(), [this, &request](size_t place) {
      return this->workers_[place].Ask(request, kForever);
    });
    this->Start([all = std::move(all),
                 responder = std::move(responder)]() mutable -> Task<> {
      std::vector<AskResult<M>> replies = co_await all;
      for (AskResult<M>& reply : replies) {
        if (!reply.ok()) co_return responder.Reply(std::move(reply));
      }
      responder.Reply(std::move(replies.front()));
    });
  }
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_PATTERNS_ROUTER_H_
