#include "pinwheel/actors/input_source.h"

#include "pinwheel/actors/internal/core/callback.h"
#include "pinwheel/actors/internal/core/delivery.h"
#include "pinwheel/actors/internal/flow/backpressure.h"
#include "pinwheel/actors/internal/lifecycle/drain.h"

namespace pinwheel {
namespace {

using internal::Callback;
using internal::LocalActor;

// Makes a callback's turn count as input, with the given cause.
template <typename F>
Callback::Action AsInput(const internal::Cause& cause, F run) {
  return [&cause, run = std::move(run)]() mutable {
    const LocalActor actor = LocalActor::Current();
    actor.cell.NoteInput(actor.loop().Now());
    const internal::ActorScope scope(actor, cause);
    run();
  };
}

bool IsStopping(const LocalActor& actor) {
  return actor.cell.phase() == internal::Phase::kStopping;
}

}  // namespace

InputSource::~InputSource() {
  if (resumption_ != 0)
    Callback::Cancel(LocalActor::OnThisThread(actor_), resumption_);
}

void InputSource::ResumeLater() {
  const LocalActor actor = LocalActor::OnThisThread(actor_);
  if (resumption_ != 0 || IsStopping(actor)) return;
  Callback::Action resume = AsInput(cause(), [this] {
    resumption_ = 0;
    internal::InvokeCallable([this] { ResumeInput(); });
  });
  const auto arrange = options_.pause_when_congested
                           ? &internal::WhenUncongested
                           : &Callback::AfterWaitingMail;
  resumption_ = arrange(actor, std::move(resume))->handle();
}

const internal::Cause& InputSource::cause() const {
  return options_.drain_waits_for_tasks ? internal::kInputThatDrainAwaits
                                        : internal::kOtherInput;
}

bool InputSource::TryTurn(absl::FunctionRef<void()> run) {
  const LocalActor actor = LocalActor::OnThisThread(actor_);
  const bool held_back = options_.pause_when_congested && IsCongested(actor);
  if (!held_back && TryTakeInputTurn(actor, cause(), run)) return true;
  ResumeLater();
  return false;
}

void InputSource::EnqueueTurn(absl::AnyInvocable<void()> run) {
  const LocalActor actor = LocalActor::OnThisThread(actor_);
  if (!IsStopping(actor))
    Callback::AfterWaitingMail(actor, AsInput(cause(), std::move(run)));
}

}  // namespace pinwheel
