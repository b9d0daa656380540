// The messages that an actor has set aside, and their turn to be offered again.
//
// Each type of message has a lane, so that a state with no handler for a type
// passes over all of it at once. Numbers keep one order across the lanes.

#ifndef PINWHEEL_ACTORS_INTERNAL_STASHED_MAIL_H_
#define PINWHEEL_ACTORS_INTERNAL_STASHED_MAIL_H_

#include <cstddef>
#include <cstdint>
#include <list>

#include "pinwheel/mailbox/owned_envelope.h"

namespace pinwheel::internal {

class StashedMail {
 public:
  // What else the actor would not take until the next Offer.
  enum class Also : bool { kNothing, kItsType };

  // `type` is that of the message, which `mail` may wrap. The message that is
  // on offer goes back to its place, and any other goes last.
  void Keep(const mailbox::EnvelopeType& type, mailbox::OwnedEnvelope mail,
            Also also);

  // Puts every message on offer.
  void Offer();
  // The oldest that is on offer, or nothing. Call EndOffer after its turn.
  mailbox::OwnedEnvelope TakeOffered();
  void EndOffer() { in_hand_ = 0; }

  // The oldest of all, or nothing.
  mailbox::OwnedEnvelope TakeOldest();
  // How many wait for the next Offer.
  size_t declined() const;

 private:
  struct Entry {
    uint64_t number;
    mailbox::OwnedEnvelope mail;
  };
  using Entries = std::list<Entry>;

  // Both are in order, and the declined ones are the older.
  struct Lane {
    const mailbox::EnvelopeType* type;
    Entries declined;
    Entries offered;
  };

  Entry TakeFirst(bool offered_only);

  std::list<Lane> lanes_;
  uint64_t last_number_ = 0;
  uint64_t in_hand_ = 0;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_STASHED_MAIL_H_
