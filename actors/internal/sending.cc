// Every send but the common one: from a thread without a runtime's loop, urgent
// or deferred, under pressure, or within a trace.

#include "pinwheel/actors/internal/sending.h"

#include <exception>
#include <utility>

#include "pinwheel/actors/internal/delivery.h"
#include "pinwheel/actors/internal/pressure.h"
#include "pinwheel/actors/internal/traced.h"
#include "pinwheel/actors/loop_driver.h"

namespace pinwheel::internal {
namespace {

using mailbox::Batch;

void SendBatch(uint64_t address, const Batch& batch) {
  if (EventLoop::Current() != nullptr) {
    EventLoop::PublishMail();
  } else if (LoopDriver* driver = Station::Of(address).settings.driver.get()) {
    driver->BeforeOutsideSend();
  }
  OnInboxDepth(LoopOf(address), SendBatchNow(LoopOf(address), batch));
}

Envelope& Enqueue(Site& site, OwnedEnvelope letter) {
  void* memory = site.Allocate(letter->target, letter->type->bytes);
  letter.MoveTo(memory);
  return *static_cast<Envelope*>(memory);
}

void SendWithin(Host& host, OwnedEnvelope mail, Delivery delivery) {
  if ((mail->target & kIdFlag) != 0) {
    mail->target &= ~kIdFlag;
    return AdmitReserved(host, Enqueue(host, std::move(mail)).target);
  }
  if (delivery == Delivery::kOrdinary) {
    return host.Admit(Enqueue(host, std::move(mail)));
  }
  host.Admit(*mail);
  if (!mail->type->counted) return;  // It was turned away.
  if (delivery == Delivery::kDeferred) {
    return LoopInternals(host.loop).PostNext(std::move(mail));
  }
  host.loop.Post(
      [mail = std::move(mail)]() mutable { DeliverUrgently(std::move(mail)); });
}

void SendAcross(OwnedEnvelope mail, Delivery delivery) {
  if (delivery == Delivery::kOrdinary) return SendLetter(std::move(mail));
  // A task runs on arrival, where mail would join the back of the queue.
  const ActorId to = mail->target;
  SendBatch(to, Batch::OfTask(OwnedEnvelope::OfTask(
                    [mail = std::move(mail), delivery]() mutable {
                      Host* host = Host::Current();
                      if (host) SendWithin(*host, std::move(mail), delivery);
                    })));
}

// An asker hears of it by its reply, and code that is cleaning up cannot throw.
void RefuseOverrun(const Host* host, OwnedEnvelope mail) {
  const ActorId to = mail->target;
  const bool asked = ReplyAddressOf(*mail) != 0;
  Bury(std::move(mail), Fate::kFull);
  if (asked || std::uncaught_exceptions() > 0) return;
  if (host != nullptr && host->dismantling != 0) return;
  throw MailboxOverrun(Describe(to) + " is at the hard limit for its mailbox");
}

}  // namespace

uint64_t SendBatchNow(uint32_t loop, const Batch& batch) {
  mailbox::Inbox& inbox = mailbox::Inbox::At(loop);
  const mailbox::Inbox::Ticket ticket = inbox.Reserve();
  if (ticket.refused()) {
    Batch(batch).Drop();
    return 0;
  }
  inbox.Fill(ticket, batch);
  inbox.WakeIfAsleep(ticket);
  return inbox.SampleDepth(ticket);
}

void SendLetter(OwnedEnvelope letter) {
  const uint64_t address = letter->target;
  if (Site* site = Site::Current()) {
    Enqueue(*site, std::move(letter));
  } else if (address != 0) {
    SendBatch(address, Batch::OfMail(std::move(letter)));
  }
}

bool LookAhead(ActorId address) {
  Host& host = *Host::Current();
  if (host.activity().trace != nullptr) return false;
  const std::pair route(host.activity().owner.get(), address & ~kIdFlag);
  if (route == host.last_route) return true;
  if (route.second == 0 || IsOverrun(route.second)) return false;
  InheritPressure(host, route.second);
  host.last_route = route;
  return true;
}

void SendCarefully(OwnedEnvelope mail, Delivery delivery) {
  const ActorId to = mail->target & ~kIdFlag;
  const bool reserved = mail->target != to;
  if (to == 0) return Bury(std::move(mail), Fate::kGone);
  Host* host = Host::Current();
  if (AnyPressure()) {
    if (!reserved && IsOverrun(to)) {
      return RefuseOverrun(host, std::move(mail));
    }
    if (host != nullptr) InheritPressure(*host, to);
  }
  mail = WithCurrentTrace(std::move(mail));
  if (host != nullptr && host->Owns(to)) {
    SendWithin(*host, std::move(mail), delivery);
  } else {
    SendAcross(std::move(mail), delivery);
  }
}

}  // namespace pinwheel::internal
