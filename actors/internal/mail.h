// How a message becomes an envelope, and how envelopes are sent.

#ifndef PINWHEEL_ACTORS_INTERNAL_MAIL_H_
#define PINWHEEL_ACTORS_INTERNAL_MAIL_H_

#include <cstdint>
#include <type_traits>
#include <utility>

#include "pinwheel/actors/internal/id.h"
#include "pinwheel/actors/internal/site.h"
#include "pinwheel/actors/protocol.h"
#include "pinwheel/mailbox/envelope.h"
#include "pinwheel/mailbox/owned_envelope.h"
#include "pinwheel/mailbox/type_name.h"

namespace pinwheel::internal {

using mailbox::Envelope;
using mailbox::OwnedEnvelope;
using mailbox::Payload;

// The type of an envelope that takes a turn of the actor that it addresses.
struct MailType : mailbox::EnvelopeType {
  // The message's place in the protocol, unless the type has its own handler.
  uint32_t index = 0;
  Handler handler = nullptr;
  void (*destroy)(Envelope&) = nullptr;
  ReplyTo (*reply_to)(Envelope&) = nullptr;  // Null for a one-way message.
};

inline const MailType& TypeOf(const Envelope& mail) {
  return static_cast<const MailType&>(*mail.type);
}

inline ReplyTo ReplyAddressOf(Envelope& mail) {
  const auto reply_to = TypeOf(mail).reply_to;
  return reply_to != nullptr ? reply_to(mail) : 0;
}

// A request travels with the address for its reply, which is zero after Send.
template <typename M>
struct Asked {
  ReplyTo reply_to;
  M message;
};
template <typename M>
using Packed = std::conditional_t<Request<M>, Asked<M>, M>;

template <typename M>
decltype(auto) Pack(M& message, ReplyTo reply_to = 0) {
  if constexpr (Request<M>) {
    return Asked<M>{reply_to, std::move(message)};
  } else {
    return std::move(message);
  }
}

template <typename M>
M& MessageIn(Envelope& mail) {
  if constexpr (Request<M>) {
    return Payload<Asked<M>>::In(mail).message;
  } else {
    return Payload<M>::In(mail);
  }
}

void Deliver(Envelope& mail);
// Makes a dead letter of mail whose loop has closed.
void DropMail(Envelope& mail);

template <typename M>
constexpr MailType MakeMailType(uint32_t index) {
  MailType type = {
      mailbox::TypeFor<Packed<M>>(&Deliver, mailbox::TypeName<M>())};
  type.counted = true;
  type.index = index;
  type.destroy = std::exchange(type.drop, &DropMail);
  if constexpr (Request<M>) {
    type.reply_to = [](Envelope& mail) {
      return Payload<Asked<M>>::In(mail).reply_to;
    };
  }
  return type;
}

template <typename M, uint32_t kIndex>
inline constexpr MailType kMailType = MakeMailType<M>(kIndex);

// Sends an envelope that no limit applies to, from any thread, in the order of
// ordinary mail.
void SendLetter(OwnedEnvelope letter);

template <typename T>
void SendUncounted(uint64_t address, const mailbox::EnvelopeType& type,
                   T payload) {
  Site* site = Site::Current();
  if (site == nullptr) [[unlikely]] {
    return SendLetter(OwnedEnvelope::Of(type, address, std::move(payload)));
  }
  Payload<T>::Build(type, address, std::move(payload), [&] {
    return site->Allocate(address, Payload<T>::kBytes);
  });
}

// Runs `task` on the loop of `address`, if that loop is still open.
template <typename F>
void SendControl(uint64_t address, F task) {
  SendUncounted(address, mailbox::kTaskType<F>, std::move(task));
}

enum class Delivery : uint8_t { kOrdinary, kUrgent, kDeferred };

// Sends a message in whatever circumstances. kIdFlag in its target says that
// its room has been taken already; see room.h.
void SendCarefully(OwnedEnvelope mail, Delivery delivery);

template <typename T>
[[gnu::noinline]] void SendCarefully(ActorId to, const MailType& type,
                                     T&& packed, Delivery delivery) {
  SendCarefully(OwnedEnvelope::Of(type, to, std::forward<T>(packed)), delivery);
}

// On a site that needs care: passes pressure on to the sender, and returns
// whether that is all that a send to this address needs.
bool LookAhead(ActorId address);

// The common case builds the message where its handler will read it.
template <typename T>
[[gnu::always_inline]] inline void SendMail(ActorId to, const MailType& type,
                                            T&& packed) {
  Site* site = Site::Current();
  if (site == nullptr || (site->NeedsCare() && !LookAhead(to))) [[unlikely]] {
    return SendCarefully(to, type, std::forward<T>(packed),
                         Delivery::kOrdinary);
  }
  const bool local = site->Owns(to);
  Envelope& mail = Payload<T>::Build(type, to, std::forward<T>(packed), [&] {
    return site->Allocate(to, Payload<T>::kBytes);
  });
  if (local && !site->Count(to)) [[unlikely]] {
    OnOverLimit(mail);
  }
}

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_MAIL_H_
