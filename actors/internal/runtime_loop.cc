#include "pinwheel/actors/internal/runtime_loop.h"

#include <utility>

#include "pinwheel/actors/internal/core/control.h"
#include "pinwheel/actors/internal/core/dead_letters.h"
#include "pinwheel/actors/internal/flow/backpressure.h"
#include "pinwheel/actors/internal/lifecycle/supervision.h"

namespace pinwheel::internal {

RuntimeLoop::RuntimeLoop(ActorTree& tree, int number,
                         const RuntimeOptions& options,
                         absl::AnyInvocable<void(LoopContext&)> on_close)
    : on_close_(std::move(on_close)),
      lifecycle_(tree, number, options.loops),
      context_(options.loop,
               {.loop_number = number,
                .mailbox_limit = options.mailbox_limit,
                .hard_limit = options.hard_limit,
                .hard_limit_bytes = options.hard_limit_bytes,
                .driver = options.driver,
                .flow = &GlobalBackpressure()},
               *this) {
  flow_ = MakeBackpressure(context_, &StartingAheadOf);
  context_.Connect(*flow_, lifecycle_);
}

void RuntimeLoop::SubscribeDeadLetters(Recipient<DeadLetter> subscriber) {
  RunOnLoopOf(ActorId::OfLoop(context_.inbox()),
              [this, subscriber] { subscribers_.push_back(subscriber); });
}

void RuntimeLoop::OnDeadLetter(ActorId target, std::string_view message,
                               DeadLetterReason reason) {
  // A lost notice is not reported in turn, or the reports would never end.
  if (subscribers_.empty() || message == mailbox::TypeName<DeadLetter>())
    return;
  std::erase_if(subscribers_,
                [](AnyRef subscriber) { return !subscriber.alive(); });
  const DeadLetter notice = {AnyRef(target), message, ErrorFor(target, reason)};
  for (const Recipient<DeadLetter> subscriber : subscribers_) {
    if (!IsAtHardLimit(IdOf(subscriber))) subscriber.Send(notice);
  }
}

}  // namespace pinwheel::internal
