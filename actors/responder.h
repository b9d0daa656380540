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
#include "pinwheel/actors/internal/ask/reply.h"
#include "pinwheel/actors/protocol.h"

namespace pinwheel {

// T is the request's Reply. A responder may move to any thread, and only its
// first answer counts. If it is destroyed without one, the asker at once gets
// kUnavailable when its actor has stopped, and otherwise kCancelled.
template <typename T>
class Responder {
  using Value = internal::ValueOf<T>;

 public:
  // One that nobody waits for.
  Responder() = default;
  explicit Responder(internal::ReplyAddress to) : promise_(to) {}

  // Takes a value or an error.
  void Reply(ReplyResult<T> result) {
    internal::SendReply<Value>(promise_.Release(), std::move(result));
  }
  void Reply()
    requires std::is_void_v<Value>
  {
    Reply(absl::OkStatus());
  }

  // False once it has answered, or if the request came by Send.
  bool pending() const { return promise_.pending(); }

 private:
  template <typename M>
  friend class Recipient;  // For Forward.

  internal::ReplyPromise promise_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_RESPONDER_H_
