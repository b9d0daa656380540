// Finds actors by name, and checks their protocol.
//
//   Registry registry(runtime);
//   absl::Status status = co_await registry.Register("ledger", ledger);
//   absl::StatusOr<Ref<Ledger>> found =
//       co_await registry.Find<Ledger>("ledger");
//
// A name lasts until its actor's final stop, so it survives restarts.

#ifndef PINWHEEL_ACTORS_PATTERNS_REGISTRY_H_
#define PINWHEEL_ACTORS_PATTERNS_REGISTRY_H_

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "pinwheel/actors/ref.h"
#include "pinwheel/actors/runtime.h"
#include "pinwheel/loop/task.h"

namespace pinwheel {
namespace internal {

struct RegisterName {
  using Reply = void;
  std::string name;
  AnyRef actor;
};
struct UnregisterName {
  using Reply = void;
  std::string name;
};
struct FindName {
  using Reply = AnyRef;
  std::string name;
  Duration wait;
};
struct Names : Protocol<RegisterName, UnregisterName, FindName> {};

}  // namespace internal

// A trivially copyable handle to the actor that keeps the names.
class Registry {
 public:
  // Spawns that actor, as a daemon. Make it before its users, and it is the
  // last to stop.
  explicit Registry(Runtime& runtime);

  // `co_await` it for a Status: kAlreadyExists if another actor has the name,
  // and kUnavailable if this one has stopped. An actor may have many names.
  template <typename P>
  auto Register(std::string name, Ref<P> actor) const {
    return names_.Ask(internal::RegisterName{std::move(name), actor});
  }
  // `co_await` it for a Status: kNotFound if no actor has the name.
  auto Unregister(std::string name) const {
    return names_.Ask(internal::UnregisterName{std::move(name)});
  }
  // Gives kNotFound if no actor has the name, or gets it within `wait`, and
  // kFailedPrecondition if its protocol is not P.
  template <typename P>
  Task<absl::StatusOr<Ref<P>>> Find(std::string name,
                                    Duration wait = {}) const {
    return AwaitFind<P>(names_, std::move(name), wait);
  }

  // The same for `main` and tests.
  template <typename P>
  absl::Status BlockingRegister(std::string name, Ref<P> actor) const {
    return names_.BlockingAsk(internal::RegisterName{std::move(name), actor});
  }
  template <typename P>
  absl::StatusOr<Ref<P>> BlockingFind(std::string name,
                                      Duration wait = {}) const {
    return Typed<P>(name, names_.BlockingAsk(internal::FindName{name, wait},
                                             Deadline(wait)));
  }

 private:
  static Duration Deadline(Duration wait);
  static absl::Status WrongProtocol(const std::string& name,
                                    const absl::Status& error);

  template <typename P>
  static absl::StatusOr<Ref<P>> Typed(const std::string& name,
                                      const absl::StatusOr<AnyRef>& found) {
    if (!found.ok()) return found.status();
    absl::StatusOr<Ref<P>> typed = found->As<P>();
    if (!typed.ok()) return WrongProtocol(name, typed.status());
    return typed;
  }
  // Static, so that the task may outlive the handle.
  template <typename P>
  static Task<absl::StatusOr<Ref<P>>> AwaitFind(Ref<internal::Names> names,
                                                std::string name,
                                                Duration wait) {
    co_return Typed<P>(name, co_await names.Ask(internal::FindName{name, wait},
                                                Deadline(wait)));
  }

  Ref<internal::Names> names_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_PATTERNS_REGISTRY_H_
