// Runs users' code for the current actor, and sees to what it returns or
// throws: a reply, a failure, or a coroutine to drive.

#ifndef PINWHEEL_ACTORS_INTERNAL_PERFORM_H_
#define PINWHEEL_ACTORS_INTERNAL_PERFORM_H_

#include <memory>
#include <type_traits>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "pinwheel/actors/internal/mail.h"
#include "pinwheel/actors/internal/reply.h"
#include "pinwheel/actors/responder.h"
#include "pinwheel/loop/internal/fiber.h"
#include "pinwheel/loop/task.h"

namespace pinwheel::internal {

// Stands for the reply type where there is no asker, so an error is a failure.
struct OneWay {};

enum class FiberKind : bool {
  kTask,  // Runs beside the actor's mail.
  kTurn,  // Keeps the actor from taking mail until it ends.
};

// These act on the current actor.
void FailCurrent(absl::Status error);
// Fails with the exception being handled, and tells the asker.
void FailOnException(ReplyTo asker);
void LogUnheardError(const absl::Status& error);
void StartFiber(Fiber fiber, FiberKind kind);
void EndFiber();

// Whether code that produces a T, at once or from a Task, can serve a V.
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

template <typename V, typename Result>
void Conclude(ReplyTo asker, Result&& result) {
  if constexpr (kIsFallible<std::remove_cvref_t<Result>>) {
    if (asker == 0 && !result.ok()) [[unlikely]] {
      return std::is_same_v<V, OneWay> ? FailCurrent(StatusOf(result))
                                       : LogUnheardError(StatusOf(result));
    }
  }
  if constexpr (!std::is_same_v<V, OneWay>) {
    SendResult<V>(asker, std::forward<Result>(result));
  }
}

// The subject is what the task may refer to, so it is destroyed later.
template <typename V, typename T>
Fiber Drive([[maybe_unused]] OwnedEnvelope subject, Task<T> task,
            ReplyDuty duty) {
  try {
    if constexpr (std::is_void_v<T>) {
      co_await task;
      Conclude<V>(duty.Release(), Done{});
    } else {
      T result = co_await task;
      Conclude<V>(duty.Release(), std::move(result));
    }
  } catch (...) {
    FailOnException(duty.Release());
  }
  EndFiber();
}

template <typename T>
inline constexpr mailbox::EnvelopeType kSubjectType =
    mailbox::TypeFor<T>(nullptr, "");

// Calls `call(subject)`. If that makes a Task, the subject first moves to where
// it will outlive the task.
template <typename V, typename T, typename Call>
void Perform(T& subject, ReplyTo asker, Call call,
             FiberKind kind = FiberKind::kTurn) {
  using Result = std::invoke_result_t<Call&, T&>;
  try {
    if constexpr (kIsTask<Result>) {
      OwnedEnvelope kept =
          OwnedEnvelope::Of(kSubjectType<T>, 0, std::move(subject));
      Result task = call(Payload<T>::In(*kept));
      StartFiber(Drive<V>(std::move(kept), std::move(task), ReplyDuty(asker)),
                 kind);
    } else if constexpr (std::is_void_v<Result>) {
      call(subject);
      Conclude<V>(asker, Done{});
    } else {
      Conclude<V>(asker, call(subject));
    }
  } catch (...) {
    FailOnException(asker);
  }
}

template <typename F>
void PerformCallable(F callable, FiberKind kind = FiberKind::kTurn) {
  static_assert(Produces<std::invoke_result_t<F&>, OneWay>(),
                "a hook, task or callback returns void, absl::Status, or a "
                "Task of one of them");
  Perform<OneWay>(callable, 0, [](F& kept) { return kept(); }, kind);
}

// Wraps a callback for any number of calls.
template <typename... Args, typename F>
absl::AnyInvocable<void(Args...)> Performer(F callback) {
  if constexpr (kIsTask<std::invoke_result_t<F&, Args&...>>) {
    // The callback may be cancelled while its coroutine is suspended.
    return [shared = std::make_shared<F>(std::move(callback))](Args... args) {
      PerformCallable(
          [shared, args...]() mutable { return (*shared)(args...); });
    };
  } else {
    return [callback = std::move(callback)](Args... args) mutable {
      PerformCallable([&] { return callback(args...); });
    };
  }
}

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_PERFORM_H_
