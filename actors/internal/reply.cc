#include "pinwheel/actors/internal/reply.h"

#include <exception>
#include <string>

#include "absl/strings/str_cat.h"
#include "pinwheel/actors/internal/dead_letters.h"
#include "pinwheel/actors/internal/host.h"

namespace pinwheel::internal {
namespace {

const ReplyType& ReplyTypeOf(const Envelope& reply) {
  return static_cast<const ReplyType&>(*reply.type);
}

}  // namespace

void DeliverReply(Envelope& reply) {
  Site* site = Site::Current();
  const Station& station =
      site != nullptr ? site->station : Station::Of(reply.target);
  PendingReply* pending = station.replies.Find(reply.target);
  if (pending == nullptr) return DropReply(reply);
  pending->Close();
  pending->OnReply(reply);
  ReplyTypeOf(reply).destroy(reply);
}

void DropReply(Envelope& reply) {
  if (!ReplyTypeOf(reply).is_status) {
    ReportDeadLetter(0, reply.type->name, Fate::kTooLate);
  }
  ReplyTypeOf(reply).destroy(reply);
}

// The receiver gets an error that it shares with no other thread. Copies count
// their references inside abseil, where ThreadSanitizer cannot see the order.
void SendStatus(ReplyTo to, absl::Status status) {
  if (to == 0) return;
  absl::Status own(status.code(), status.message());
  status.ForEachPayload([&](absl::string_view type, const absl::Cord& payload) {
    own.SetPayload(type, payload);
  });
  SendReply(to, std::move(own));
}

void ReplyDuty::Abandon(ReplyTo to) {
  const Host* host = Host::Current();
  if (host != nullptr && host->dismantling != 0) {
    SendStatus(to, Gone(host->dismantling));
  } else if (std::uncaught_exceptions() > 0) {
    SendStatus(to, absl::InternalError("the handler threw before it replied"));
  } else {
    SendStatus(to, absl::CancelledError("the request was dropped unanswered"));
  }
}

uint32_t PendingReply::CurrentInbox() {
  return LoopInternals(EventLoop::Here()).inbox().index();
}

void Question::OnTimer() {
  Close();
  OwnedEnvelope error = OwnedEnvelope::Of(kReplyType<absl::Status>, 0,
                                          TimedOut(type_->name, to_, timeout_));
  OnReply(*error);
}

void Question::RefuseSelfAsk() {
  ReportDeadLetter(to_, type_->name, Fate::kSelfAsk);
  SendStatus(address(), Explain(to_, Fate::kSelfAsk));
}

absl::Status Gone(ActorId id) {
  if (id == 0) return absl::UnavailableError("the ref names no actor");
  return absl::UnavailableError(absl::StrCat(Describe(id), " has stopped"));
}

absl::Status TimedOut(std::string_view what, ActorId whom, Duration timeout) {
  return absl::DeadlineExceededError(
      absl::StrCat(Describe(whom), " did not answer ", std::string(what),
                   " within ", ToString(timeout)));
}

}  // namespace pinwheel::internal
