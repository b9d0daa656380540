#include "pinwheel/actors/internal/dead_letters.h"

#include <atomic>
#include <utility>
#include <vector>

#include "pinwheel/actors/dead_letter.h"
#include "pinwheel/actors/internal/host.h"
#include "pinwheel/actors/internal/pressure.h"
#include "pinwheel/actors/internal/traced.h"

namespace pinwheel {
namespace {

constinit std::atomic<uint64_t> process_total = 0;

}  // namespace

uint64_t DeadLetterCount() { return process_total; }

namespace internal {
namespace {

void Publish(Host& host, const DeadLetter& notice) {
  std::erase_if(host.dead_letter_subscribers,
                [](AnyRef subscriber) { return !subscriber.alive(); });
  // A send can make another dead letter, but none that is published.
  for (const Recipient<DeadLetter> subscriber : host.dead_letter_subscribers) {
    if (!IsOverrun(subscriber.id())) subscriber.Send(notice);
  }
}

}  // namespace

absl::Status Explain(ActorId target, Fate fate) {
  if (fate == Fate::kGone) return Gone(target);
  if (fate == Fate::kTooLate) {
    return absl::UnavailableError("the asker no longer waits");
  }
  if (fate == Fate::kSelfAsk) {
    return absl::FailedPreconditionError(
        Describe(target) +
        " asked itself from a handler, and takes no mail until that ends");
  }
  return absl::ResourceExhaustedError(Describe(target) + " is overloaded");
}

void ReportDeadLetter(ActorId target, std::string_view message, Fate fate) {
  process_total.fetch_add(1, std::memory_order_relaxed);
  Host* host = Host::Current();
  if (host == nullptr) return;
  host->stats.dead_letters.Add(1);
  if (fate == Fate::kFull) host->stats.dropped.Add(1);
  if (host->dead_letter_subscribers.empty()) return;
  if (message == mailbox::TypeName<DeadLetter>()) return;
  Publish(*host, {AnyRef(target), message, Explain(target, fate)});
}

void Bury(OwnedEnvelope mail, Fate fate) {
  if (!mail->type->counted) return;
  mail = WithoutTrace(std::move(mail));
  const MailType& type = TypeOf(*mail);
  const ActorId target = mail->target & ~kIdFlag;
  const ReplyTo asker = ReplyAddressOf(*mail);
  mail.Consume(type.destroy);
  ReportDeadLetter(target, type.name, fate);
  if (asker != 0) SendStatus(asker, Explain(target, fate));
}

void DropMail(Envelope& mail) {
  if ((mail.target & kIdFlag) != 0) ReleaseReservation(mail.target);
  Bury(OwnedEnvelope::Take(mail), Fate::kGone);
}

}  // namespace internal
}  // namespace pinwheel
