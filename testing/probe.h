// A stand-in for an actor of any protocol. It records what it is sent.
//
//   Probe<Store> store(sim, runtime);
//   runtime.Spawn<Shop>(store.ref()).Send(Buy{"tea"});
//   auto [request, responder] = store.ExpectRequest<Reserve>();
//   responder.Reply(true);
//   EXPECT_EQ(store.Expect<Commit>().item, "tea");

#ifndef PINWHEEL_TESTING_PROBE_H_
#define PINWHEEL_TESTING_PROBE_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "pinwheel/actors/actor.h"
#include "pinwheel/testing/internal/received_messages.h"
#include "pinwheel/testing/simulation.h"

namespace pinwheel {

template <Request M>
struct ProbedRequest {
  M request;
  Responder<typename M::Reply> responder;
};

namespace internal::sim {

template <typename P>
class ProbeActor final : public Actor<P> {
 public:
  explicit ProbeActor(std::shared_ptr<ReceivedMessages> received)
      : received_(std::move(received)) {}

  template <typename M>
  void On(M message) {
    received_->Add<M>(std::move(message));
  }
  template <Request M>
  void On(M request, Responder<typename M::Reply> responder) {
    received_->Add<M>(
        ProbedRequest<M>{std::move(request), std::move(responder)});
  }

 private:
  std::shared_ptr<ReceivedMessages> received_;
};

}  // namespace internal::sim

// The probe's actor is a top-level daemon, which lasts until it is stopped or
// its runtime ends. Messages that it recorded can still be taken afterwards.
template <typename P>
class Probe {
 public:
  Probe(Simulation& sim, Runtime& runtime, SpawnOptions options = {})
      : received_(std::make_shared<internal::sim::ReceivedMessages>(sim)) {
    options.daemon = true;
    ref_ = runtime.Spawn<internal::sim::ProbeActor<P>>(options, received_);
  }

  Ref<P> ref() const { return ref_; }

  // Runs the simulation until there is a message, and takes the oldest. If none
  // comes in time, or it is not an M, this throws std::runtime_error, which
  // ends and fails the test.
  template <typename M>
  M Expect(Duration within = Simulation::kPatience) {
    static_assert(!Request<M>, "use ExpectRequest for a message with a Reply");
    return Take<M, M>(within);
  }
  // The same for a request, which the test answers or drops.
  template <Request M>
  ProbedRequest<M> ExpectRequest(Duration within = Simulation::kPatience) {
    return Take<M, ProbedRequest<M>>(within);
  }
  // Runs until idle and then for `duration`, and throws if there is a message.
  void ExpectNothing(Duration duration = {}) {
    received_->ExpectNothing(duration);
  }

  // The types of the messages that have come and were not taken, in order.
  std::vector<std::string> pending() const { return received_->Names(); }

 private:
  template <typename M, typename Item>
  Item Take(Duration within) {
    static_assert(P::Messages::template kHas<M>,
                  "this message is not in the protocol of the probe");
    return std::move(*std::static_pointer_cast<Item>(
        received_->Take(internal::sim::ReceivedMessages::kName<M>, within)));
  }

  std::shared_ptr<internal::sim::ReceivedMessages> received_;
  Ref<P> ref_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_TESTING_PROBE_H_
