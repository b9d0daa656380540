// Sends a message, from any thread.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_SEND_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_SEND_H_

#include <cstdint>
#include <utility>

#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/loop_context.h"
#include "pinwheel/actors/internal/core/mail.h"

namespace pinwheel::internal {

// Where a message joins its loop's queue: at the back, at the front, or at the
// back after the next poll.
enum class Priority : uint8_t { kOrdinary, kUrgent, kDeferred };

// The slow path, which handles every case. It throws MailboxOverrun if flow
// control refuses a message that has no asker.
void SendSlowly(OwnedEnvelope mail, Priority priority);

template <typename T>
[[gnu::noinline]] void SendSlowly(Destination to, const MailType& type,
                                  T&& payload, Priority priority) {
  SendSlowly(OwnedEnvelope::Of(type, to.bits(), std::forward<T>(payload)),
             priority);
}

// Whether a send needs no wrapper for a trace, and flow control allows it.
inline bool CanSendInPlace(LoopContext& context, Destination to) {
  if (context.activity().trace != nullptr) [[unlikely]] {
    return false;
  }
  if (context.flow_hints().must_check_sends) [[unlikely]] {
    return context.flow().AllowSend(to);
  }
  return true;
}

// On a runtime's loop, an ordinary message is built in place: in the page from
// which its handler will read it.
template <typename T>
[[gnu::always_inline]] inline void SendMessage(
    ActorId to, const MailType& type, T&& payload,
    Reserved reserved = Reserved::kNo) {
  const Destination destination(to, reserved);
  LoopContext* context = LoopContext::Current();
  if (context == nullptr || !CanSendInPlace(*context, destination))
      [[unlikely]] {
    return SendSlowly(destination, type, std::forward<T>(payload),
                      Priority::kOrdinary);
  }
  const bool local = context->Owns(to);
  Envelope& mail = Payload<T>::Build(
      type, destination.bits(), std::forward<T>(payload),
      [&] { return context->Allocate(to.inbox(), Payload<T>::kBytes); });
  // Another loop admits the message when it arrives there.
  if (local) context->Admit(to, mail);
}

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_SEND_H_
