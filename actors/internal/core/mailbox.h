// The mail that has left its loop's queue but has not been handled.
//
// Most mail goes straight from the loop's queue to a handler, and never comes
// here. Mail is *parked* when it arrives while its actor cannot take it, and a
// message is *stashed* when the actor itself declines it.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_MAILBOX_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_MAILBOX_H_

#include <cstddef>
#include <memory>
#include <utility>

#include "pinwheel/actors/internal/core/mail.h"

namespace pinwheel::internal {

class StashedMail;

// What an actor turns down until its next Unstash.
enum class Decline : bool { kThisMessage, kWholeType };

class Mailbox {
 public:
  Mailbox();
  ~Mailbox();

  // Whether any mail is ready for the actor: parked, or offered by Unstash.
  bool has_ready_mail() const { return !parked_.empty(); }
  // How many messages wait for an Unstash.
  size_t stashed() const;

  void Park(OwnedEnvelope mail) { parked_.PushBack(std::move(mail)); }
  void ParkFirst(OwnedEnvelope mail) { parked_.PushFront(std::move(mail)); }

  // `type` is that of the message, which `mail` may wrap.
  void Stash(const mailbox::EnvelopeType& type, OwnedEnvelope mail,
             Decline decline);
  // Makes the stashed messages ready, ahead of the parked mail.
  void Unstash();

  // Needs has_ready_mail(). It gives nothing if the unstashed messages were
  // next, and have all been taken. Call EndDelivery once the handler has
  // returned.
  OwnedEnvelope TakeReady() {
    return IsOfferNext() ? TakeOffered() : parked_.PopFront();
  }
  void EndDelivery() {
    if (stash_) EndOffer();
  }

  // Each of these gives the oldest, or nothing. Stashed mail is older than
  // parked mail. The first passes over mail that is not a message.
  OwnedEnvelope TakeOldestMessage();
  OwnedEnvelope TakeOldest();

 private:
  // Holds the place of the offered messages among the parked mail.
  static const mailbox::EnvelopeType kOffer;

  bool IsOfferNext() const {
    return !parked_.empty() && parked_.front().type == &kOffer;
  }
  OwnedEnvelope TakeOffered();
  void EndOffer();
  OwnedEnvelope TakeOldestStashed();

  mailbox::EnvelopeList parked_;
  std::unique_ptr<StashedMail> stash_;  // Null until it is needed.
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_MAILBOX_H_
