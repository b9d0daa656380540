#include "pinwheel/net/cluster/internal/proxy.h"

#include "pinwheel/actors/event.h"

namespace pinwheel::internal::inline cluster {

WireFrame ProxyBase::Frame(FrameKind kind) const {
  return {.kind = kind,
          .incarnation = target_.location.incarnation,
          .target = target_.location.actor};
}

void ProxyBase::OnStart() {
  watch_ = target_.link->Call(
      Frame(FrameKind::kWatch), [this](const WireFrame& answer) {
        const absl::Status reason = CheckReply(answer, {});
        reason.ok() ? Stop() : Fail(reason);
      });
}

ProxyBase::~ProxyBase() {
  if (!target_.link->Withdraw(watch_)) return;
  target_.link->Send({.kind = FrameKind::kUnwatch, .target = watch_})
      .IgnoreError();
}

// Ends when the peer has read everything. Closing the socket any sooner could
// reset the connection and lose the rest.
Task<> ProxyBase::OnDrain() {
  const auto read = std::make_shared<Event>();
  target_.link->Call(Frame(FrameKind::kHeartbeat),
                     [read](const WireFrame& /*answer*/) { read->Set(); });
  co_await read->Wait();
}

void ProxyBase::Transmit(OutgoingMessage&& outgoing) {
  WireFrame frame = Frame(FrameKind::kMessage);
  frame.type = outgoing.type;
  frame.message = outgoing.proto;
  if (outgoing.has_asker()) {
    target_.link->Call(frame, std::move(outgoing.forward_reply));
  } else if (const absl::Status sent = target_.link->Send(frame); !sent.ok()) {
    ReportLost(outgoing.type, sent);
  }
  uncredited_ += SendWindow::CostOf(outgoing.proto->GetCachedSize());
  if (uncredited_ >= SendWindow::kCreditInterval) {
    window_->SpendUntilCredited(std::exchange(uncredited_, 0), *target_.link,
                                Frame(FrameKind::kCredit));
  }
  if (target_.link->ready() && !window_->exhausted()) return;
  ExtendTurn([this]() -> Task<> {
    co_await target_.link->ReadyOrClosed();
    co_await window_->Recovered();
  });
}

}  // namespace pinwheel::internal::inline cluster
