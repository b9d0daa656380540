// A hook or handler that would silently not run, or would get a converted
// message, must be a compile error that names it. The classes are final where
// they can be, since the checks cannot derive from such a class.

#include <any>
#include <cstdint>
#include <string>
#include <string_view>

#include "pinwheel/actors/state_machine.h"

namespace pinwheel {

struct Add {};
struct Take {};

struct Hooks final : Actor<Protocol<Add, Take>> {
  void On(Add) {}
  void On(Take) {}

#if defined(START_TAKES_PARAMETER)
  void OnStart(int /*count*/) {}
#elif defined(START_RETURNS_VALUE)
  int OnStart() { return 0; }
#elif defined(STOP_IS_COROUTINE)
  Task<> OnStop(const absl::Status& /*reason*/) { co_return; }
#elif defined(ACCEPTS_UNKNOWN_MESSAGE)
  bool Accepts(const std::string& /*text*/) { return true; }
#elif defined(ONE_ACCEPTS_IS_PRIVATE) || defined(ONE_ACCEPTS_IS_NOT_CONST) || \
    defined(ONE_ACCEPTS_TAKES_RVALUE)
  bool Accepts(const Add& /*add*/) { return true; }
#endif
#if defined(ONE_ACCEPTS_IS_NOT_CONST)
  bool Accepts(Take& /*take*/) { return true; }
#elif defined(ONE_ACCEPTS_TAKES_RVALUE)
  bool Accepts(Take&& /*take*/) { return true; }
#endif

 private:
#if defined(PRIVATE_START)
  void OnStart() {}
#elif defined(PRIVATE_DRAIN)
  void OnDrain() {}
#elif defined(PRIVATE_STOP)
  void OnStop(const absl::Status& /*reason*/) {}
#elif defined(PRIVATE_ACCEPTS) || defined(ONE_ACCEPTS_IS_PRIVATE)
  bool Accepts(const Take& /*take*/) { return true; }
#endif
};

struct Celsius {
  double degrees;
};
struct Kelvin {
  using Reply = int;
  Kelvin(Celsius /*from*/) {}  // NOLINT(google-explicit-constructor)
};
struct Derived : Kelvin {};

struct Exact final
    : Actor<Protocol<int, double, int64_t, Celsius, Kelvin, Derived>> {
  void On(int /*value*/) {}
  void On(const Kelvin& /*value*/, Responder<int> /*responder*/) {}
#if defined(CONVERTED_NUMBER)
  template <std::same_as<int64_t> T>
  void On(T /*value*/) {}
#else
  void On(const double& /*value*/) {}
  void On(int64_t&& /*value*/) {}
#endif
#if defined(CONVERTED_MESSAGE)
  int On(Kelvin /*value*/) { return 0; }
#else
  void On(Celsius /*value*/) {}
#endif
#if !defined(SLICED_REQUEST)
  int On(Derived /*value*/) { return 0; }
#endif
#if defined(CONVERTED_FOR_ACCEPTS)
  bool Accepts(int /*value*/) { return true; }
#endif
};

struct Widened final : Actor<Protocol<int>> {
#if defined(WIDENED_NUMBER)
  void On(int64_t /*value*/) {}
#else
  void On(int /*value*/) {}
#endif
};

// None of these is a mistake.
struct Lenient final
    : Actor<Protocol<std::string, Derived, int, float, char, Add*>> {
  void On(const Add* /*pointer*/) {}
  void On(std::string_view /*text*/) {}
  int On(const Kelvin& /*base*/) { return 0; }
  static void On(int /*value*/) noexcept {}
  template <typename T>
    requires(std::is_floating_point_v<T> || std::is_same_v<T, char>)
  auto On(T /*value*/) {}
  bool Accepts(const std::string& /*text*/) const { return true; }
};
enum class Command : uint8_t { kStop };
struct CatchAll final : Actor<Protocol<Command, Celsius>> {
  void On(Command /*command*/) {}
  auto On(auto message) { total += message.degrees; }
  bool Accepts(Command /*command*/) { return true; }
  auto Accepts(const auto& message) { return message.degrees > 0; }

  double total = 0;
};

struct Anything final : Actor<Protocol<int, double, std::any>> {
  void On(int /*value*/) {}
#if !defined(CONVERTED_BESIDE_ANY)
  void On(double /*value*/) {}
#endif
  void On(const std::any& /*value*/) {}
  bool Accepts(const auto& /*message*/) { return true; }
};

struct Generic : StateMachine<Protocol<int, double>, Add> {
  void On(auto& /*state*/, int /*value*/) {}
#if !defined(CONVERTED_BY_TEMPLATE)
  void On(auto& /*state*/, double /*value*/) {}
#endif
};

struct Gate final : StateMachine<Protocol<Add, Kelvin>, int, std::string> {
  void On(int& /*state*/, Add) {}
  int On(int& state, Kelvin /*value*/) { return state; }
#if defined(STATE_HANDLER_TAKES_LVALUE)
  void On(std::string& /*state*/, Add& /*add*/) {}
#elif defined(STATE_HANDLER_HAS_WRONG_RESPONDER)
  void On(std::string& /*state*/, Kelvin /*value*/, Responder<char> /*to*/) {}
#elif defined(FINAL_PRIVATE_STATE_HANDLER)
 private:
  void On(std::string& /*state*/, Add) {}
#endif
};

struct Door : StateMachine<Protocol<Add>, int, std::string> {
  void On(int& /*state*/, Add) {}

#if defined(PRIVATE_STATE_HANDLER)
 private:
#elif defined(PROTECTED_STATE_HANDLER)
 protected:
#endif
  void On(std::string& /*state*/, Add) {}
};

void Use(Runtime& runtime) {
  runtime.Spawn<Hooks>();
  runtime.Spawn<Exact>();
  runtime.Spawn<Widened>();
  runtime.Spawn<Lenient>();
  runtime.Spawn<Anything>();
  runtime.Spawn<CatchAll>();
  runtime.Spawn<Generic>();
  runtime.Spawn<Gate>();
  runtime.Spawn<Door>();
}

}  // namespace pinwheel
