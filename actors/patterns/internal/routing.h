// How each router chooses a worker. A worker is known by its *place*, which is
// its number in the order of adding. Choose needs at least one to be left.

#ifndef PINWHEEL_ACTORS_PATTERNS_INTERNAL_ROUTING_H_
#define PINWHEEL_ACTORS_PATTERNS_INTERNAL_ROUTING_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <vector>

#include "pinwheel/actors/load_gauge.h"
#include "pinwheel/actors/ref.h"

namespace pinwheel::internal {

// The places of a router's workers that have not stopped.
class WorkerSet {
 public:
  size_t Add(AnyRef worker);
  void Remove(size_t place);
  // Removing one changes the order.
  const std::vector<size_t>& live() const { return live_; }

  // Called after the send to the worker that was chosen.
  void OnSent(size_t /*place*/) {}

 protected:
  static constexpr size_t kRemoved = SIZE_MAX;

  size_t NextInRotation() {
    if (next_ >= live_.size()) next_ = 0;
    return live_[next_++];
  }

  std::vector<size_t> indices_;  // By place: where in `live_`, or kRemoved.

 private:
  std::vector<size_t> live_;
  size_t next_ = 0;
};

class RoundRobin : public WorkerSet {
 public:
  template <typename M>
  size_t Choose(const M& /*message*/) {
    return NextInRotation();
  }
};

class LeastLoaded : public WorkerSet {
 public:
  size_t Add(AnyRef worker);

  template <typename M>
  size_t Choose(const M& /*message*/) {
    return ChooseLightest();
  }
  void OnSent(size_t place);

 private:
  struct Worker {
    AnyRef ref;
    LoadGauge load;
  };

  size_t ChooseLightest();

  std::vector<Worker> workers_;  // By place.
};

class ConsistentHash : public WorkerSet {
 public:
  template <typename M>
  size_t Choose(const M& message) const {
    static_assert(
        requires { message.routing_key(); },
        "each message for a HashRouter needs a `routing_key() const`");
    using Key = std::remove_cvref_t<decltype(message.routing_key())>;
    static_assert(!std::is_pointer_v<Key>,
                  "a routing key is a value, not a pointer");
    return ChooseByHash(std::hash<Key>()(message.routing_key()));
  }

 private:
  size_t ChooseByHash(uint64_t hash) const;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_PATTERNS_INTERNAL_ROUTING_H_
