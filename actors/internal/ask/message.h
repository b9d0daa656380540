// How a user's message lies in its envelope. A one-way message is the whole
// payload, and a request travels with the address for its reply.

#ifndef PINWHEEL_ACTORS_INTERNAL_ASK_MESSAGE_H_
#define PINWHEEL_ACTORS_INTERNAL_ASK_MESSAGE_H_

#include <cstdint>
#include <type_traits>
#include <utility>

#include "pinwheel/actors/internal/ask/reply_address.h"
#include "pinwheel/actors/internal/core/dead_letters.h"
#include "pinwheel/actors/internal/core/delivery.h"
#include "pinwheel/actors/internal/core/mail.h"
#include "pinwheel/actors/protocol.h"
#include "pinwheel/mailbox/type_name.h"

namespace pinwheel::internal {

template <typename M>
struct RequestPayload {
  ReplyAddress reply_to;  // None if the request came by Send.
  M message;
};

template <typename M>
using PayloadOf = std::conditional_t<Request<M>, RequestPayload<M>, M>;

// Moves a message into its payload.
template <typename M>
decltype(auto) Pack(M& message, ReplyAddress reply_to = {}) {
  if constexpr (Request<M>) {
    return RequestPayload<M>{reply_to, std::move(message)};
  } else {
    return std::move(message);
  }
}

template <typename M>
M& MessageIn(Envelope& mail) {
  if constexpr (Request<M>) {
    return Payload<RequestPayload<M>>::In(mail).message;
  } else {
    return Payload<M>::In(mail);
  }
}

template <typename M>
ReplyAddress ReplyAddressIn([[maybe_unused]] Envelope& mail) {
  if constexpr (Request<M>)
    return Payload<RequestPayload<M>>::In(mail).reply_to;
  return {};
}

// Records the dead letter for a message whose payload has been destroyed, and
// answers its asker. Returns whether there was one.
bool ReportDiscarded(const Envelope& mail, ReplyAddress asker,
                     DeadLetterReason reason);

template <typename M>
bool DiscardMessage(Envelope& mail, DeadLetterReason reason) {
  const ReplyAddress asker = ReplyAddressIn<M>(mail);
  Payload<PayloadOf<M>>::Destroy(mail);
  return ReportDiscarded(mail, asker, reason);
}

template <typename M>
constexpr MailType MakeMessageType(uint32_t index) {
  MailType type = {
      mailbox::TypeFor<PayloadOf<M>>(&Deliver, mailbox::TypeName<M>())};
  type.counted = true;
  type.drop = &DropMessage;
  type.index = index;
  type.discard = &DiscardMessage<M>;
  return type;
}

// The type of an M's envelope, in any protocol that has M at `kIndex`.
template <typename M, uint32_t kIndex>
inline constexpr MailType kMessageType = MakeMessageType<M>(kIndex);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_ASK_MESSAGE_H_
