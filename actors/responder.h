// A reply that is given later. A handler takes one as its second parameter, and
// its actor goes on to other mail.
//
//   void On(Take, Responder<Job> responder) {
//     waiting_.push_back(std::move(responder));
//   }
//   ...
//   waiting_.front().Reply(job);

#ifndef PINWHEEL_ACTORS_RESPONDER_H_
#define PINWHEEL_ACTORS_RESPONDER_H_

#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/reply.h"
#include "pinwheel/actors/protocol.h"

namespace pinwheel {
namespace internal {

// Sends what a handler has produced as the reply of type V.
template <typename V, typename Result>
void SendResult(ReplyTo to, Result&& result) {
  using Plain = std::remove_cvref_t<Result>;
  if constexpr (kIsFallible<Plain>) {
    if (!result.ok()) return SendStatus(to, StatusOf(result));
  }
  if constexpr (std::is_void_v<V>) {
    SendReply(to, Done{});
  } else if constexpr (kIsStatusOr<Plain>) {
    SendReply<V>(to, *std::forward<Result>(result));
  } else {
    SendReply<V>(to, std::forward<Result>(result));
  }
}

}  // namespace internal

// T is the request's Reply. A responder may move to any thread, and only its
// first answer counts. If it is destroyed without one, the asker at once gets
// kUnavailable when its actor has stopped, and otherwise kCancelled.
template <typename T>
class Responder {
  using Value = internal::ValueOf<T>;

 public:
  Responder() = default;
  explicit Responder(internal::ReplyTo to) : duty_(to) {}

  // Takes a value or an error.
  void Reply(internal::Outcome<T> outcome) {
    internal::SendResult<Value>(duty_.Release(), std::move(outcome));
  }
  void Reply()
    requires std::is_void_v<Value>
  {
    Reply(absl::OkStatus());
  }

  // False once it has answered, or if the request came by Send.
  bool pending() const { return duty_.pending(); }

  // For code that passes requests on by other means: the address for the
  // answer, which the caller now owes.
  internal::ReplyTo Release() && { return duty_.Release(); }

 private:
  template <typename M>
  friend class Recipient;

  internal::ReplyDuty duty_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_RESPONDER_H_
