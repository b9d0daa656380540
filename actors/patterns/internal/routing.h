// How each router chooses a worker. Choose needs at least one to be left.

#ifndef PINWHEEL_ACTORS_PATTERNS_INTERNAL_ROUTING_H_
#define PINWHEEL_ACTORS_PATTERNS_INTERNAL_ROUTING_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <type_traits>
#include <vector>

#include "pinwheel/actors/ref.h"

namespace pinwheel::internal {

// A router's workers. Each has a place, which is its number in order of adding.
class WorkerSet {
 public:
  struct Member {
    AnyRef worker;
    size_t place;
  };

  size_t Add(AnyRef worker);
  void Remove(size_t place);
  // Those that are left. Removing one changes the order.
  const std::vector<Member>& live() const { return live_; }

  // Follows the send to the worker that was chosen.
  void OnSent() {}

 protected:
  static constexpr size_t kRemoved = SIZE_MAX;

  const Member& NextInTurn() {
    if (next_ >= live_.size()) next_ = 0;
    return live_[next_++];
  }

  std::vector<size_t> indices_;  // By place: where in `live_`, or kRemoved.

 private:
  std::vector<Member> live_;
  size_t next_ = 0;
};

class RoundRobin : public WorkerSet {
 public:
  template <typename M>
  AnyRef Choose(const M& /*message*/) {
    return NextInTurn().worker;
  }
};

// A backlog misses the message in hand, and mail that is on its way to another
// loop. So each message is followed by a marker, which the worker's loop
// destroys when the message is finished; the markers that exist are the load.
class LeastLoaded : public WorkerSet {
 public:
  size_t Add(AnyRef worker);

  template <typename M>
  AnyRef Choose(const M& /*message*/) {
    return ChooseLightest();
  }
  void OnSent();

 private:
  AnyRef ChooseLightest();

  std::vector<std::shared_ptr<void>> markers_;  // By place.
  Member chosen_ = {};
};

class ConsistentHash : public WorkerSet {
 public:
  template <typename M>
  AnyRef Choose(const M& message) const {
    static_assert(
        requires { message.routing_key(); },
        "each message for a HashRouter needs a `routing_key() const`");
    using Key = std::remove_cvref_t<decltype(message.routing_key())>;
    static_assert(!std::is_pointer_v<Key>,
                  "a routing key is a value, not a pointer");
    return ChooseByHash(std::hash<Key>()(message.routing_key()));
  }

 private:
  AnyRef ChooseByHash(uint64_t hash) const;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_PATTERNS_INTERNAL_ROUTING_H_
