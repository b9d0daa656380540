// Runs users' code for the current actor, and deals with what it returns or
// throws: it sends the reply, fails the actor, or starts a fiber for a Task.

#ifndef PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_INVOKE_H_
#define PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_INVOKE_H_

#include <memory>
#include <type_traits>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "pinwheel/actors/internal/ask/reply.h"
#include "pinwheel/actors/internal/core/local_actor.h"
#include "pinwheel/actors/protocol.h"
#include "pinwheel/loop/internal/fiber.h"
#include "pinwheel/loop/task.h"

namespace pinwheel::internal {

// Takes the place of the reply type where there is no asker, so that an error
// is a failure of the actor.
struct OneWay {};

// How a coroutine runs.
enum class RunAs : bool {
  kTask,  // Beside the actor's mail.
  kTurn,  // The actor takes no mail until it ends.
};

// These act on the current actor.
void FailCurrent(absl::Status error);
// In a catch block: fails with the exception, and tells the asker.
void FailAndTellAsker(ReplyAddress asker);
void LogErrorWithNoAsker(const absl::Status& error);
void StartFiber(Fiber fiber, RunAs run_as);
// The last statement of each such fiber.
void EndFiber();

// The constructor and OnStart have ended, so the actor may take mail. It is
// here, and not beside Construct, because EndFiber calls it for an OnStart that
// suspends.
void FinishStart(const LocalActor& actor);

// Whether code that gives a T, at once or from a Task, can serve a reply of V.
template <typename T, typename V>
constexpr bool Produces() {
  using Result = std::remove_cvref_t<typename Awaited<T>::Type>;
  using Value = ValueOf<Result>;
  if constexpr (std::is_void_v<V> || std::is_same_v<V, OneWay>) {
    return std::is_void_v<Value>;
  } else if constexpr (std::is_convertible_v<Value, V>) {
    // Braces refuse a conversion that loses information.
    return !std::is_arithmetic_v<V> || requires(Value value) { V{value}; };
  } else {
    return false;
  }
}

// Sends a handler's result to its asker. An error with no asker fails the
// actor, or is only logged if the message was a request that came by Send.
template <typename V, typename Result>
void HandleResult(ReplyAddress asker, Result&& result) {
  if constexpr (kIsFallible<std::remove_cvref_t<Result>>) {
    if (!asker && !result.ok()) [[unlikely]] {
      return std::is_same_v<V, OneWay> ? FailCurrent(StatusOf(result))
                                       : LogErrorWithNoAsker(StatusOf(result));
    }
  }
  if constexpr (!std::is_same_v<V, OneWay>) {
    SendReply<V>(asker, std::forward<Result>(result));
  }
}

// The task may refer to `argument`, which is destroyed after it.
template <typename V, typename T>
Fiber RunCoroutine([[maybe_unused]] OwnedEnvelope argument, Task<T> task,
                   ReplyPromise promise) {
  try {
    if constexpr (std::is_void_v<T>) {
      co_await task;
      HandleResult<V>(promise.Release(), NoPayload{});
    } else {
      T result = co_await task;
      HandleResult<V>(promise.Release(), std::move(result));
    }
  } catch (...) {
    FailAndTellAsker(promise.Release());
  }
  EndFiber();
}

// For an envelope that only stores a T, and is never sent.
template <typename T>
inline constexpr mailbox::EnvelopeType kStorageType =
    mailbox::TypeFor<T>(nullptr, "");

// Calls `call(argument)`, where the argument is a message or a callable. If
// that makes a Task, the argument first moves to where it will outlive the
// task.
template <typename V, typename T, typename Call>
void InvokeHandler(T& argument, ReplyAddress asker, Call call,
                   RunAs run_as = RunAs::kTurn) {
  using Result = std::invoke_result_t<Call&, T&>;
  try {
    if constexpr (kIsTask<Result>) {
      OwnedEnvelope kept =
          OwnedEnvelope::Of(kStorageType<T>, 0, std::move(argument));
      Result task = call(Payload<T>::In(*kept));
      StartFiber(RunCoroutine<V>(std::move(kept), std::move(task),
                                 ReplyPromise(asker)),
                 run_as);
    } else if constexpr (std::is_void_v<Result>) {
      call(argument);
      HandleResult<V>(asker, NoPayload{});
    } else {
      HandleResult<V>(asker, call(argument));
    }
  } catch (...) {
    FailAndTellAsker(asker);
  }
}

// The same for a hook, a task or a callback.
template <typename F>
void InvokeCallable(F callable, RunAs run_as = RunAs::kTurn) {
  static_assert(Produces<std::invoke_result_t<F&>, OneWay>(),
                "a hook, task or callback returns void, absl::Status, or a "
                "Task of one of them");
  InvokeHandler<OneWay>(callable, {}, [](F& kept) { return kept(); }, run_as);
}

// Wraps a user's callback so that each call goes through InvokeCallable.
template <typename... Args, typename F>
absl::AnyInvocable<void(Args...)> WrapCallback(F callback) {
  if constexpr (kIsTask<std::invoke_result_t<F&, Args&...>>) {
    // The callback may be cancelled while its coroutine is suspended.
    return [shared = std::make_shared<F>(std::move(callback))](Args... args) {
      InvokeCallable(
          [shared, args...]() mutable { return (*shared)(args...); });
    };
  } else {
    return [callback = std::move(callback)](Args... args) mutable {
      InvokeCallable([&] { return callback(args...); });
    };
  }
}

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_INVOKE_H_
