// The messages that an actor has set aside until it calls Unstash.
//
// Unstash offers each of them to the actor again, oldest first, and the actor
// may decline it again. There is one queue for each type of message, so that a
// state with no handler for a type declines all of that type in one step.
// Sequence numbers keep a single order across the queues.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_STASHED_MAIL_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_STASHED_MAIL_H_

#include <cstddef>
#include <cstdint>
#include <list>

#include "pinwheel/actors/internal/core/mail.h"

namespace pinwheel::internal {

class StashedMail {
 public:
  // `type` is that of the message, which `mail` may wrap. The message that is
  // being offered goes back to its place, and any other goes last.
  void Add(const mailbox::EnvelopeType& type, OwnedEnvelope mail);
  // The same, and no other message of that type is offered until the next
  // Offer.
  void AddWithItsType(const mailbox::EnvelopeType& type, OwnedEnvelope mail);

  // Puts every message on offer.
  void Offer();
  // The oldest that is on offer, or nothing. Call EndOffer after its turn.
  OwnedEnvelope TakeOffered();
  void EndOffer() { being_offered_ = 0; }

  // The oldest of all, or nothing.
  OwnedEnvelope TakeOldest();
  // How many wait for the next Offer.
  size_t declined() const;

 private:
  struct Entry {
    uint64_t number;
    OwnedEnvelope mail;
  };
  using Entries = std::list<Entry>;

  // Both lists are in order, and the declined messages are the older ones.
  struct TypeQueue {
    const mailbox::EnvelopeType* type;
    Entries declined;
    Entries offered;
  };

  TypeQueue& QueueFor(const mailbox::EnvelopeType& type);
  Entry TakeFirst(bool offered_only);

  std::list<TypeQueue> queues_;
  uint64_t last_number_ = 0;
  uint64_t being_offered_ = 0;  // The number of that message, or zero.
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_STASHED_MAIL_H_
