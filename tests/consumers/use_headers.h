// Follows all the public headers, in either order. Some clashes of names show
// only when a template is instantiated, so this uses those of each part.

#ifndef PINWHEEL_TESTS_CONSUMERS_USE_HEADERS_H_
#define PINWHEEL_TESTS_CONSUMERS_USE_HEADERS_H_

#include "gtest/gtest.h"
#include "pinwheel/actors/patterns/keyed.h"
#include "pinwheel/actors/patterns/router.h"
#include "pinwheel/actors/patterns/topic.h"
#include "pinwheel/testing/simulation.h"

namespace pinwheel::test {

struct Twice {
  using Reply = int;
  int value;
};

class Doubler : public Actor<Protocol<Twice>> {
 public:
  explicit Doubler(const std::string& /*key*/ = "") {}
  int On(Twice request) { return 2 * request.value; }
};

TEST(PublicHeaders, CompileTogether) {
  Simulation sim;
  Runtime runtime = sim.NewRuntime();
  const Keyed<Protocol<Twice>> keys = runtime.Spawn<KeyedActors<Doubler>>();
  runtime.Spawn<TopicActor<int>>().Send(1);
  EXPECT_EQ(*keys["a"].BlockingAsk(Twice{1}), 2);
  EXPECT_EQ(*runtime.Spawn<BroadcastRouter<Doubler>>().BlockingAsk(Twice{2}),
            4);
  EXPECT_EQ(*runtime.Spawn<LeastLoadedRouter<Doubler>>().BlockingAsk(Twice{3}),
            6);
}

}  // namespace pinwheel::test

#endif  // PINWHEEL_TESTS_CONSUMERS_USE_HEADERS_H_
