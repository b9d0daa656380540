#include "pinwheel/actors/internal/ask/ask.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "actors/internal/ask/blocked_thread.h"
#include "pinwheel/actors/internal/core/dead_letters.h"

namespace pinwheel::internal {
namespace {

OwnedEnvelope ErrorReply(absl::Status error) {
  return OwnedEnvelope::Of(kReplyType<absl::Status>, 0, std::move(error));
}

OwnedEnvelope TimeoutReply(ActorId whom, const MailType* request,
                           Duration timeout) {
  const std::string what =
      request != nullptr ? "answer " + std::string(request->name) : "stop";
  return ErrorReply(absl::DeadlineExceededError(absl::StrCat(
      Describe(whom), " did not ", what, " within ", ToString(timeout))));
}

}  // namespace

void PendingAsk::OnTimer() {
  Close();
  const OwnedEnvelope error = TimeoutReply(to_, &type_, timeout_);
  OnReplyEnvelope(*error);
}

void PendingAsk::RefuseSelfAsk() {
  RecordDeadLetter(to_, type_.name, DeadLetterReason::kSelfAsk);
  SendStatus(address(), ErrorFor(to_, DeadLetterReason::kSelfAsk));
}

OwnedEnvelope BlockForReply(ActorId whom, const MailType* request,
                            Duration timeout,
                            absl::FunctionRef<void(ReplyAddress)> send) {
  if (EventLoop::Current() != nullptr) {
    return ErrorReply(absl::FailedPreconditionError(
        "a blocking call on a loop's thread would stall it; use co_await"));
  }
  BlockedThread thread;
  send(thread.address());
  OwnedEnvelope reply = thread.Await(ActorTable::Of(whom).driver(), timeout);
  return reply ? std::move(reply) : TimeoutReply(whom, request, timeout);
}

}  // namespace pinwheel::internal
