// Takes one reply in a virtual call, with no coroutine and no deadline. It is
// for a protocol that passes a peer's requests to actors, and writes their
// replies.
//
//   class Call final : public ReplyReceiver<int> {
//    public:
//     explicit Call(Ref<Counter> counter) { counter.Forward(Get{},
//     MakeResponder()); }
//
//    private:
//     void OnReply(absl::StatusOr<int> total) override { ... }
//   };

#ifndef PINWHEEL_ACTORS_REPLY_RECEIVER_H_
#define PINWHEEL_ACTORS_REPLY_RECEIVER_H_

#include "pinwheel/actors/internal/ask/reply.h"
#include "pinwheel/actors/internal/ask/reply_table.h"
#include "pinwheel/actors/protocol.h"
#include "pinwheel/actors/responder.h"

namespace pinwheel {

// T is the request's Reply. Use it on one loop's thread. If it is destroyed
// first, the reply is a dead letter. It does not keep its loop running.
template <typename T>
class ReplyReceiver : internal::PendingReply {
 protected:
  ReplyReceiver() = default;
  ~ReplyReceiver() = default;

  // Its answer, or the error for dropping it, comes to OnReply. An earlier
  // responder of this receiver is no longer heard.
  Responder<T> MakeResponder() {
    Close();
    return Responder<T>(Open());
  }

 private:
  // Called straight from the loop, and not as a turn of any actor. It may
  // destroy this object, and must not throw.
  virtual void OnReply(ReplyResult<T> result) = 0;

  void OnReplyEnvelope(mailbox::Envelope& reply) final {
    OnReply(internal::TakeReply<internal::ValueOf<T>>(reply));
  }
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_REPLY_RECEIVER_H_
