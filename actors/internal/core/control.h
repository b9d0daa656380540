// Sends envelopes that are not messages: replies, spawns, stops and the like.
// No limit applies to them. They travel in the same queues as messages, and so
// keep causal order with them. Any thread may call these.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_CONTROL_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_CONTROL_H_

#include <cstdint>
#include <type_traits>
#include <utility>

#include "pinwheel/actors/internal/core/actor_id.h"
#include "pinwheel/actors/internal/core/local_actor.h"
#include "pinwheel/actors/internal/core/loop_context.h"
#include "pinwheel/actors/internal/core/mail.h"
#include "pinwheel/mailbox/batch.h"

namespace pinwheel::internal {

// Puts a batch in an inbox at once, and so ahead of what this thread has yet to
// publish. Returns Inbox::SampleDepth.
uint64_t SendBatchNow(uint32_t inbox, const mailbox::Batch& batch);
// The same, behind what this thread has sent before.
void SendBatch(uint32_t inbox, const mailbox::Batch& batch);

// Moves an envelope to the back of the queue that leads to an inbox, and
// returns its new place.
Envelope& Enqueue(LoopContext& context, uint32_t inbox, OwnedEnvelope envelope);
// The same from any thread. Off a runtime's loop, one with no target is
// dropped.
void SendEnvelope(uint32_t inbox, OwnedEnvelope envelope);

// `to` is an ActorId or a ReplyAddress, and becomes the envelope's target.
template <typename Address, typename T>
void SendUncounted(Address to, const mailbox::EnvelopeType& type, T&& payload)
  requires(!std::is_reference_v<T>)
{
  LoopContext* context = LoopContext::Current();
  if (context == nullptr) [[unlikely]] {
    return SendEnvelope(
        to.inbox(),
        OwnedEnvelope::Of(type, to.bits(), std::forward<T>(payload)));
  }
  Payload<T>::Build(type, to.bits(), std::forward<T>(payload), [&] {
    return context->Allocate(to.inbox(), Payload<T>::kBytes);
  });
}

// Runs the loop task `task()` on the loop of an id, unless that loop has
// closed.
template <typename F>
void RunOnLoopOf(ActorId id, F task) {
  SendUncounted(id, mailbox::kTaskType<F>, std::move(task));
}

// Runs `task(LocalActor)` on an actor's loop, without waiting for the actor's
// turn. It does not run if the actor has stopped for good by then.
template <typename F>
void RunWithActor(ActorId id, F task) {
  RunOnLoopOf(id, [id, task = std::move(task)]() mutable {
    LocalActor::IfAlive(id, task);
  });
}

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_CONTROL_H_
