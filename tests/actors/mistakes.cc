// Each mistake must be a compile error that explains itself.

#include <memory>
#include <string>

#include "pinwheel/actors/state_machine.h"

namespace pinwheel {

struct Add {};
struct Get {
  using Reply = int;
};
struct Counter : Protocol<Add, Get> {};

struct CounterActor : Actor<Counter> {
#if defined(VALUE_FOR_ONE_WAY)
  int On(Add) { return 0; }
#elif !defined(MISSING_HANDLER)
  void On(Add) {}
#endif

#if defined(WRONG_REPLY)
  std::string On(Get) { return ""; }
#elif defined(NARROWED_REPLY)
  Task<double> On(Get) { co_return 0.5; }
#elif defined(NO_REPLY)
  void On(Get) {}
#else
  int On(Get) { return 0; }
#endif

#if defined(WRONG_STOP_HOOK)
  void OnStop() {}
#elif defined(PRIVATE_HOOK)
 private:
  void OnStart() {}
#endif
};

struct Machine : StateMachine<Counter, int> {
  void On(int& /*state*/, Add) {}
#if !defined(NO_STATE_HANDLES)
  int On(int& state, Get) { return state; }
#endif
};

void Use(Runtime& runtime) {
  runtime.Spawn<Machine>();
  const Ref<Counter> counter = runtime.Spawn<CounterActor>();
  counter.Send(Add{});
#if defined(WRONG_MESSAGE)
  counter.Send(42);
#elif defined(ASK_ONE_WAY)
  static_cast<void>(counter.Ask(Add{}));
#elif defined(WRONG_ARGUMENTS)
  runtime.Spawn<CounterActor>(1, 2);
#elif defined(RESTART_FOR_SPAWN)
  runtime.Spawn<CounterActor>({.name = "a", .restart = Restart::kTransient});
#elif defined(REF_FROM_NUMBER)
  AnyRef(uint64_t{1} << 45).alive();
#elif defined(UNCHECKED_CAST)
  Ref<Protocol<Add>>(counter.id()).Send(Add{});
#elif defined(MOVE_ONLY_RECIPE)
  runtime.Supervise<CounterActor>(std::make_unique<int>());
#endif
}

}  // namespace pinwheel
