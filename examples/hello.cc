#include <iostream>

#include "pinwheel/actors/actor.h"

// clang-format off
struct Add { int64_t amount; };
struct Get { using Reply = int64_t; };
// clang-format on
struct Counter : pinwheel::Protocol<Add, Get> {};

class CounterActor : public pinwheel::Actor<Counter> {
 public:
  void On(Add add) { total_ += add.amount; }
  int64_t On(Get) const { return total_; }

 private:
  int64_t total_ = 0;
};

int main() {
  pinwheel::Runtime runtime;
  pinwheel::Ref<Counter> counter = runtime.Spawn<CounterActor>();
  counter.Send(Add{42});
  std::cout << counter.BlockingAsk(Get{}).value() << "\n";
}
