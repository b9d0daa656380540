// Mail is any envelope that takes a turn of an actor: a message, or a step of
// the framework such as a timer's callback.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_MAIL_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_MAIL_H_

#include <cstdint>
#include <string_view>

#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/mailbox/envelope.h"
#include "pinwheel/mailbox/owned_envelope.h"

namespace pinwheel::internal {

using mailbox::Envelope;
using mailbox::OwnedEnvelope;
using mailbox::Payload;

// Handles mail for an actor's object. It destroys or moves the payload, and
// never throws.
using Handler = void (*)(void* instance, Envelope& mail);

// Why no handler will see a message.
enum class DeadLetterReason : uint8_t { kStopped, kFull, kTooLate, kSelfAsk };

// The type of an envelope that is mail. Only a message is `counted`.
struct MailType : mailbox::EnvelopeType {
  // The message's place in ActorClass::handlers, unless `handler` is set.
  uint32_t index = 0;
  Handler handler = nullptr;
  // For a message: destroys it, reports the dead letter and answers its asker.
  // Returns whether there was an asker.
  bool (*discard)(Envelope& mail, DeadLetterReason reason) = nullptr;
};

inline const MailType& TypeOf(const Envelope& mail) {
  return static_cast<const MailType&>(*mail.type);
}

// Whether the sender has taken a place in the mailbox beforehand, as TrySend
// and Push do. No overflow policy may then turn the message away.
enum class Reserved : bool { kNo, kYes };

// What the `target` of a message holds. The flag is cleared when the message
// reaches its actor's loop.
using Destination = FlaggedId<Reserved>;

inline Destination DestinationOf(const Envelope& mail) {
  return Destination::FromBits(mail.target);
}
inline ActorId TargetOf(const Envelope& mail) {
  return DestinationOf(mail).id();
}

// What an actor is working on, as reports name it: a message's type, or else
// one that NamedCause has made.
using Cause = mailbox::EnvelopeType;

constexpr Cause NamedCause(std::string_view name) {
  Cause cause = {};
  cause.name = name;
  return cause;
}

// The payload of an envelope whose type says everything.
struct NoPayload {};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_MAIL_H_
