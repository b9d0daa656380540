#include "pinwheel/actors/internal/core/mailbox.h"

#include "actors/internal/core/stashed_mail.h"

namespace pinwheel::internal {

constinit const mailbox::EnvelopeType Mailbox::kOffer =
    mailbox::TypeFor<NoPayload>(nullptr, "its stash");

Mailbox::Mailbox() = default;
Mailbox::~Mailbox() = default;

size_t Mailbox::stashed() const { return stash_ ? stash_->declined() : 0; }

void Mailbox::Stash(const mailbox::EnvelopeType& type, OwnedEnvelope mail,
                    Decline decline) {
  if (!stash_) stash_ = std::make_unique<StashedMail>();
  decline == Decline::kWholeType ? stash_->AddWithItsType(type, std::move(mail))
                                 : stash_->Add(type, std::move(mail));
}

void Mailbox::Unstash() {
  if (stashed() == 0) return;
  stash_->Offer();
  if (!IsOfferNext()) ParkFirst(OwnedEnvelope::Of(kOffer, 0, NoPayload{}));
}

OwnedEnvelope Mailbox::TakeOffered() {
  OwnedEnvelope offered = stash_->TakeOffered();
  if (!offered) parked_.PopFront();
  return offered;
}

void Mailbox::EndOffer() { stash_->EndOffer(); }

OwnedEnvelope Mailbox::TakeOldestMessage() {
  OwnedEnvelope oldest = TakeOldestStashed();
  mailbox::EnvelopeList others;
  while (!oldest && !parked_.empty()) {
    OwnedEnvelope next = parked_.PopFront();
    if (next->type->counted) {
      oldest = std::move(next);
    } else {
      others.PushBack(std::move(next));
    }
  }
  parked_.Prepend(others);
  return oldest;
}

OwnedEnvelope Mailbox::TakeOldest() {
  if (OwnedEnvelope oldest = TakeOldestStashed()) return oldest;
  return parked_.empty() ? OwnedEnvelope() : parked_.PopFront();
}

OwnedEnvelope Mailbox::TakeOldestStashed() {
  return stash_ ? stash_->TakeOldest() : OwnedEnvelope();
}

}  // namespace pinwheel::internal
