#include "pinwheel/actors/runtime.h"

#include <utility>

#include "pinwheel/actors/internal/runtime_core.h"
#include "pinwheel/loop/log.h"

namespace pinwheel {

Runtime::Runtime(RuntimeOptions options)
    : core_(std::make_unique<internal::RuntimeCore>(*this, options)) {
  core_->Start();
}

Runtime::~Runtime() {
  if (core_->OwnsCallingThread()) {
    FatalError("a Runtime was destroyed on one of its own loops");
  }
  Shutdown();
  Wait().IgnoreError();
  if (core_->abandoned()) {
    [[maybe_unused]] const internal::RuntimeCore* in_use = core_.release();
  }
}

void Runtime::Shutdown(absl::Status reason) {
  core_->Shutdown(std::move(reason));
}

bool Runtime::shutting_down() const { return core_->shutting_down(); }

absl::Status Runtime::Wait() { return core_->Wait(); }

void Runtime::ShutdownOnSignals() { core_->ShutdownOnSignals(); }

absl::Status Runtime::Run() {
  ShutdownOnSignals();
  return Wait();
}

void Runtime::SubscribeDeadLetters(Recipient<DeadLetter> subscriber) {
  core_->SubscribeDeadLetters(subscriber);
}

int Runtime::loop_count() const { return core_->loop_count(); }

EventLoop& Runtime::loop(int number) const {
  return core_->loop(number).loop();
}

const ActorStats& Runtime::stats(int number) const {
  return core_->loop(number).stats();
}

StallState Runtime::stall(int number) const { return core_->stall(number); }

AnyRef Runtime::root() const { return AnyRef(core_->root()); }

internal::Parent Runtime::as_parent() const { return {*core_, core_->root()}; }

}  // namespace pinwheel
