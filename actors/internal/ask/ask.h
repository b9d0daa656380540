// The asker's side of a request: it sends the message, and waits for the reply
// or the deadline, in a coroutine or on a blocked thread.

#ifndef PINWHEEL_ACTORS_INTERNAL_ASK_ASK_H_
#define PINWHEEL_ACTORS_INTERNAL_ASK_ASK_H_

#include <coroutine>
#include <utility>

#include "absl/functional/function_ref.h"
#include "pinwheel/actors/internal/ask/message.h"
#include "pinwheel/actors/internal/ask/reply.h"
#include "pinwheel/actors/internal/ask/reply_table.h"
#include "pinwheel/actors/internal/core/send.h"
#include "pinwheel/loop/timer.h"
#include "pinwheel/loop/waiter.h"

namespace pinwheel::internal {

// One request and its deadline, at which the reply is kDeadlineExceeded.
class PendingAsk : public PendingReply, TimerBase {
 protected:
  PendingAsk(ActorId to, const MailType& type, Duration timeout)
      : TimerBase(EventLoop::Here()), to_(to), type_(type), timeout_(timeout) {}
  // Only before Ask.
  PendingAsk(PendingAsk&& other) noexcept
      : PendingAsk(other.to_, other.type_, other.timeout_) {}
  ~PendingAsk() = default;

  ActorId to() const { return to_; }

  template <typename M>
  void Ask(M& message) {
    const ReplyAddress reply_to = Open();
    StartCoarse(timeout_);
    if (HoldsTurnOf(LoopInternals(loop()).activity(), to_)) [[unlikely]] {
      return RefuseSelfAsk();
    }
    SendMessage(to_, type_, Pack(message, reply_to));
  }
  void CancelDeadline() { Cancel(); }

 private:
  void OnTimer() final;
  void RefuseSelfAsk();

  const ActorId to_;
  const MailType& type_;
  const Duration timeout_;
};

// What Ask returns. It holds the request, and sends it when it is awaited. It
// may be moved until then.
template <typename M>
class [[nodiscard]] AskAwaiter final : PendingAsk {
 public:
  AskAwaiter(ActorId to, const MailType& type, M&& message, Duration timeout)
      : PendingAsk(to, type, timeout), message_(std::move(message)) {}
  AskAwaiter(AskAwaiter&& other) noexcept
      : PendingAsk(static_cast<PendingAsk&&>(other)),
        message_(std::move(other.message_)) {}

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> handle) {
    waiter_.Suspend(handle, "a reply", to().bits());
    Ask(message_);
  }
  auto await_resume() { return TakeReply<ValueOf<typename M::Reply>>(*reply_); }

 private:
  void OnReplyEnvelope(Envelope& reply) override {
    CancelDeadline();
    reply_ = &reply;
    waiter_.Resume();
  }

  Envelope* reply_ = nullptr;
  Waiter waiter_;
  M message_;
};

// Calls `send` with an address, and blocks until a reply comes there or the
// time is up. Returns that reply or an error, for TakeReply. `request` is the
// type that was asked, or null for a wait until `whom` stops. Both are only for
// the error of a timeout.
OwnedEnvelope BlockForReply(ActorId whom, const MailType* request,
                            Duration timeout,
                            absl::FunctionRef<void(ReplyAddress)> send);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_ASK_ASK_H_
