// The asker's side of a request: it sends the message, and waits for the reply
// or the deadline, in a coroutine or on a blocked thread.

#ifndef PINWHEEL_ACTORS_INTERNAL_ASK_ASK_H_
#define PINWHEEL_ACTORS_INTERNAL_ASK_ASK_H_

#include <coroutine>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "pinwheel/actors/internal/ask/message.h"
#include "pinwheel/actors/internal/ask/reply.h"
#include "pinwheel/actors/internal/ask/reply_table.h"
#include "pinwheel/actors/internal/core/send.h"
#include "pinwheel/loop/timer.h"
#include "pinwheel/loop/waiter.h"

namespace pinwheel::internal {

// A request that has been sent. At its deadline, the reply is
// kDeadlineExceeded.
class PendingAsk : public PendingReply, TimerBase {
 protected:
  PendingAsk() : TimerBase(EventLoop::Here()) {}
  ~PendingAsk() = default;

  template <typename M>
  void Ask(ActorId to, const MailType& type, M& message, Duration timeout) {
    to_ = to;
    type_ = &type;
    timeout_ = timeout;
    const ReplyAddress reply_to = Open();
    StartCoarse(timeout);
    const FiberState* fiber = LoopInternals(loop()).activity().fiber;
    if (fiber != nullptr && fiber->owner == to.bits() && fiber->exclusive)
        [[unlikely]] {
      return RefuseSelfAsk();
    }
    SendMessage(to, type, Pack(message, reply_to));
  }
  void CancelDeadline() { Cancel(); }

 private:
  void OnTimer() final;
  void RefuseSelfAsk();

  ActorId to_;
  const MailType* type_ = nullptr;
  Duration timeout_{};
};

// What Ask returns. It holds the request, and sends it when it is awaited. It
// may be moved until then.
template <typename M>
class [[nodiscard]] AskAwaiter final : PendingAsk {
 public:
  AskAwaiter(ActorId to, const MailType& type, M&& message, Duration timeout)
      : target_(to),
        mail_type_(type),
        limit_(timeout),
        message_(std::move(message)) {}
  AskAwaiter(AskAwaiter&& other) noexcept
      : AskAwaiter(other.target_, other.mail_type_, std::move(other.message_),
                   other.limit_) {}

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> handle) {
    waiter_.Suspend(handle, "a reply", target_.bits());
    Ask(target_, mail_type_, message_, limit_);
  }
  auto await_resume() { return TakeReply<ValueOf<typename M::Reply>>(*reply_); }

 private:
  void OnReplyEnvelope(Envelope& reply) override {
    CancelDeadline();
    reply_ = &reply;
    waiter_.Resume();
  }

  ActorId target_;
  const MailType& mail_type_;
  Duration limit_;
  Envelope* reply_ = nullptr;
  Waiter waiter_;
  M message_;
};

// Calls `send` with an address, and blocks until a reply comes there or the
// time is up. Returns that reply or an error, for TakeReply. `whom` and `what`
// are for the text of the error.
OwnedEnvelope BlockForReply(ActorId whom, std::string_view what,
                            Duration timeout,
                            absl::FunctionRef<void(ReplyAddress)> send);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_ASK_ASK_H_
