// A reply's way back to whoever waits for it. A reply is not mail: it takes no
// turn, so it reaches an actor even while that is busy.

#ifndef PINWHEEL_ACTORS_INTERNAL_ASK_REPLY_H_
#define PINWHEEL_ACTORS_INTERNAL_ASK_REPLY_H_

#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/ask/reply_address.h"
#include "pinwheel/actors/internal/core/control.h"
#include "pinwheel/actors/internal/core/mail.h"
#include "pinwheel/actors/protocol.h"
#include "pinwheel/loop/task.h"

namespace pinwheel::internal {

// An envelope of this type holds either the value asked for or a Status.
struct ReplyType : mailbox::EnvelopeType {
  bool is_status = false;
  void (*destroy)(Envelope&) = nullptr;
};

inline const ReplyType& ReplyTypeOf(const Envelope& reply) {
  return static_cast<const ReplyType&>(*reply.type);
}

// The `run` and `drop` of a reply's type. A value that nobody waits for any
// more is a dead letter.
void DeliverReply(Envelope& reply);
void DropReply(Envelope& reply);

template <typename T>
inline constexpr ReplyType kReplyType = [] {
  ReplyType type = {mailbox::TypeFor<T>(&DeliverReply, "a reply")};
  type.is_status = std::is_same_v<T, absl::Status>;
  type.destroy = std::exchange(type.drop, &DropReply);
  return type;
}();

// Any thread may call the Send functions. They do nothing if `to` is none.

void SendToBlockedThread(OwnedEnvelope reply);

// NoPayload is the value of a void reply.
template <typename T>
void SendValue(ReplyAddress to, T value) {
  if (!to) return;
  if (to.is_blocked_thread()) [[unlikely]] {
    return SendToBlockedThread(
        OwnedEnvelope::Of(kReplyType<T>, to.bits(), std::move(value)));
  }
  SendUncounted(to, kReplyType<T>, std::move(value));
}
void SendStatus(ReplyAddress to, absl::Status status);

// Sends what a handler has produced, as a reply of type V. That is a V, a
// StatusOr of one, a Status or NoPayload.
template <typename V, typename Result>
void SendReply(ReplyAddress to, Result&& result) {
  using Plain = std::remove_cvref_t<Result>;
  if constexpr (kIsFallible<Plain>) {
    if (!result.ok()) return SendStatus(to, StatusOf(result));
  }
  if constexpr (std::is_void_v<V>) {
    SendValue(to, NoPayload{});
  } else if constexpr (kIsStatusOr<Plain>) {
    SendValue<V>(to, *std::forward<Result>(result));
  } else {
    SendValue<V>(to, std::forward<Result>(result));
  }
}

// Moves the outcome out of a reply, which the caller must still destroy.
template <typename V>
Outcome<V> TakeReply(Envelope& reply) {
  if (ReplyTypeOf(reply).is_status) [[unlikely]] {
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

// The same, and destroys the reply.
template <typename V>
Outcome<V> TakeReply(OwnedEnvelope reply) {
  Outcome<V> outcome = TakeReply<V>(*reply);
  reply.Consume(ReplyTypeOf(*reply).destroy);
  return outcome;
}

// The obligation to answer. If it is dropped, the asker gets an error at once.
class ReplyPromise {
 public:
  explicit ReplyPromise(ReplyAddress to = {}) : to_(to) {}
  ReplyPromise(ReplyPromise&& other) noexcept : to_(other.Release()) {}
  ReplyPromise& operator=(ReplyPromise other) noexcept {
    std::swap(to_, other.to_);
    return *this;
  }
  ~ReplyPromise() {
    if (to_) Break(to_);
  }

  bool pending() const { return static_cast<bool>(to_); }
  // Passes the obligation to the caller.
  ReplyAddress Release() { return std::exchange(to_, {}); }

 private:
  static void Break(ReplyAddress to);

  ReplyAddress to_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_ASK_REPLY_H_
