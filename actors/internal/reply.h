// A reply's way back to whoever waits for it.

#ifndef PINWHEEL_ACTORS_INTERNAL_REPLY_H_
#define PINWHEEL_ACTORS_INTERNAL_REPLY_H_

#include <coroutine>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "pinwheel/actors/internal/mail.h"
#include "pinwheel/loop/timer.h"
#include "pinwheel/loop/waiter.h"

namespace pinwheel::internal {

// An envelope of this type holds either the value asked for or a Status.
struct ReplyType : mailbox::EnvelopeType {
  bool is_status = false;
  void (*destroy)(Envelope&) = nullptr;
};

// The value of a void reply.
struct Done {};

void DeliverReply(Envelope& reply);
void DropReply(Envelope& reply);

template <typename T>
inline constexpr ReplyType kReplyType = [] {
  ReplyType type = {mailbox::TypeFor<T>(&DeliverReply, "a reply")};
  type.is_status = std::is_same_v<T, absl::Status>;
  type.destroy = std::exchange(type.drop, &DropReply);
  return type;
}();

// A blocked thread has no loop. Its address has a slot that no handle has.
constexpr bool IsBlockedThread(ReplyTo to) {
  return SlotOf(to) == kMaxSlots - 1;
}
void WakeBlockedThread(OwnedEnvelope reply);

// Any thread. It does nothing if `to` is zero.
template <typename T>
void SendReply(ReplyTo to, T value) {
  if (to == 0) return;
  if (IsBlockedThread(to)) [[unlikely]] {
    return WakeBlockedThread(
        OwnedEnvelope::Of(kReplyType<T>, to, std::move(value)));
  }
  SendUncounted(to, kReplyType<T>, std::move(value));
}
void SendStatus(ReplyTo to, absl::Status status);

// Moves the outcome out of a reply.
template <typename V>
Outcome<V> TakeReply(Envelope& reply) {
  if (static_cast<const ReplyType*>(reply.type)->is_status) [[unlikely]] {
    return std::move(Payload<absl::Status>::In(reply));
  }
  if constexpr (std::is_void_v<V>) {
    return absl::OkStatus();
  } else {
#ifdef ABSL_USES_STD_OPTIONAL
    using std::in_place;
#else
    using absl::in_place;  // A current abseil deprecates it.
#endif
    return Outcome<V>(in_place, std::move(Payload<V>::In(reply)));
  }
}

// The duty to answer. If it is dropped, the asker gets an error at once.
class ReplyDuty {
 public:
  explicit ReplyDuty(ReplyTo to = 0) : to_(to) {}
  ReplyDuty(ReplyDuty&& other) noexcept : to_(other.Release()) {}
  ReplyDuty& operator=(ReplyDuty other) noexcept {
    std::swap(to_, other.to_);
    return *this;
  }
  ~ReplyDuty() {
    if (to_ != 0) Abandon(to_);
  }

  bool pending() const { return to_ != 0; }
  ReplyTo Release() { return std::exchange(to_, 0); }

 private:
  static void Abandon(ReplyTo to);

  ReplyTo to_;
};

// Something on a loop that waits for one reply. Once it has had that, or has
// been closed or destroyed, its address leads nowhere.
class PendingReply {
 public:
  PendingReply(const PendingReply&) = delete;
  PendingReply& operator=(const PendingReply&) = delete;

 protected:
  PendingReply() = default;
  ~PendingReply() { Close(); }

  ReplyTo Open() {
    Site* site = Site::Current();
    const uint32_t loop = site != nullptr ? site->index : CurrentInbox();
    table_ = &(site != nullptr ? site->station : Station::At(loop)).replies;
    return address_ = (uint64_t{loop} << kLoopShift) | table_->Add(this);
  }
  void Close() {
    if (address_ != 0) table_->Remove(std::exchange(address_, 0));
  }
  // Zero unless open.
  ReplyTo address() const { return address_; }

  // Comes straight from the loop, and may destroy this object.
  virtual void OnReply(Envelope& reply) = 0;

 private:
  friend void DeliverReply(Envelope& reply);

  static uint32_t CurrentInbox();

  HandleTable<PendingReply>* table_ = nullptr;
  ReplyTo address_ = 0;
};

// A pending reply with a deadline, at which OnReply gets kDeadlineExceeded.
class Question : public PendingReply, TimerBase {
 protected:
  Question() : TimerBase(EventLoop::Here()) {}
  ~Question() = default;

  template <typename M>
  void Ask(ActorId to, const MailType& type, M& message, Duration timeout) {
    to_ = to;
    type_ = &type;
    timeout_ = timeout;
    const ReplyTo reply_to = Open();
    StartCoarse(timeout);
    const FiberState* fiber = LoopInternals(loop()).activity().fiber;
    if (fiber != nullptr && fiber->owner == to && fiber->exclusive)
        [[unlikely]] {
      return RefuseSelfAsk();
    }
    SendMail(to, type, Pack(message, reply_to));
  }
  void CancelDeadline() { Cancel(); }

 private:
  void OnTimer() final;
  void RefuseSelfAsk();

  ActorId to_ = 0;
  const MailType* type_ = nullptr;
  Duration timeout_{};
};

template <typename M>
class [[nodiscard]] AskAwaiter final : Question {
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
    waiter_.Suspend(handle, "a reply", target_);
    Ask(target_, mail_type_, message_, limit_);
  }
  auto await_resume() { return TakeReply<ValueOf<typename M::Reply>>(*reply_); }

 private:
  void OnReply(Envelope& reply) override {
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

absl::Status Gone(ActorId id);
absl::Status TimedOut(std::string_view what, ActorId whom, Duration timeout);

// Calls `send` with an address, and blocks until a reply comes there or the
// time is up. Returns that reply or an error, which the caller must destroy.
OwnedEnvelope BlockForReply(ActorId whom, std::string_view what,
                            Duration timeout,
                            absl::FunctionRef<void(ReplyTo)> send);

template <typename V>
Outcome<V> TakeReply(OwnedEnvelope reply) {
  Outcome<V> outcome = TakeReply<V>(*reply);
  reply.Consume(static_cast<const ReplyType*>(reply->type)->destroy);
  return outcome;
}

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_REPLY_H_
