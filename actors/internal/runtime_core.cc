#include "pinwheel/actors/internal/runtime_core.h"

#include <stdexcept>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "pinwheel/actors/inspect.h"
#include "pinwheel/actors/internal/core/control.h"
#include "pinwheel/actors/internal/lifecycle/drain.h"
#include "pinwheel/actors/internal/lifecycle/loop_lifecycle.h"
#include "pinwheel/actors/internal/lifecycle/spawn.h"
#include "pinwheel/actors/internal/lifecycle/stop.h"
#include "pinwheel/actors/internal/lifecycle/supervision.h"
#include "pinwheel/actors/protocol.h"
#include "pinwheel/loop/internal/cpus.h"
#include "pinwheel/loop/log.h"

namespace pinwheel::internal {
namespace {

// How long a loop may take to notice that it has been stopped.
constexpr Duration kGrace = std::chrono::seconds(1);
constexpr size_t kMaxStuckNamed = 20;

RuntimeOptions Resolved(RuntimeOptions options) {
  if (options.loops < 0) {
    throw std::invalid_argument("RuntimeOptions::loops is negative");
  }
  if (options.mailbox_limit == 0 || options.hard_limit == 0 ||
      options.hard_limit_bytes == 0) {
    throw std::invalid_argument("a limit in RuntimeOptions is zero");
  }
  if (options.stall_threshold <= Duration::zero()) {
    throw std::invalid_argument(
        "RuntimeOptions::stall_threshold is not positive; kForever is off");
  }
  ValidateSupervision(options.supervision);
  if (options.driver != nullptr && options.loops != 0) return options;
  const int cpus = UsableCpuCount();
  if (options.loops == 0) options.loops = cpus;
  // A spinning loop would take the processor from the one that it waits for.
  if (options.loops > cpus || cpus == 1) options.loop.spin_time = {};
  return options;
}

bool IsStuck(const ActorInfo& actor) {
  const bool blocked = !actor.waits.empty() && actor.waits.front().blocks_mail;
  const bool leaving = actor.state == "draining" || actor.state == "stopping";
  return blocked || (leaving && (!actor.waits.empty() || actor.children == 0));
}

}  // namespace

RuntimeCore::RuntimeCore(Runtime& runtime, const RuntimeOptions& options)
    : runtime_(runtime),
      options_(Resolved(options)),
      threads_(options.pin_threads),
      driver_(options.driver != nullptr ? *options.driver : threads_),
      responsive_(options_.loops) {
  absl::Cleanup on_failure = [this] { CloseLoops(); };
  for (int number = 0; number < options_.loops; ++number) {
    loops_.push_back(std::make_unique<RuntimeLoop>(
        *this, number, options_,
        [this](LoopContext& context) { OnLoopClose(context); }));
    AddLoop(loops_.back()->context());
  }
  SetRoot(LoopLifecycle::Of(loop(0)).TakeId(loop(0).table()));
  if (options_.driver == nullptr && options_.stall_threshold != kForever) {
    std::vector<EventLoop*> watched;
    watched.reserve(loops_.size());
    for (const auto& each : loops_) watched.push_back(&each->context().loop());
    watchdog_.emplace(watched, options_.stall_threshold, [](uint64_t actor) {
      return Describe(ActorId::FromBits(actor));
    });
  }
  std::move(on_failure).Cancel();
}

// A loop that never ran closes here, and needs the other members for that.
RuntimeCore::~RuntimeCore() { CloseLoops(); }

void RuntimeCore::CloseLoops() {
  for (const auto& each : loops_) LoopInternals(each->context().loop()).Close();
}

// The root takes no messages, and its instance is this object. It stops after
// all other actors, and that ends the run.
void RuntimeCore::SpawnRoot() {
  static constexpr ActorClass kRoot = {
      .stop =
          [](void* core, const absl::Status& /*reason*/) {
            static_cast<RuntimeCore*>(core)->StopLoops();
          },
      .destroy = [](void* /*core*/) {},
      .name = "pinwheel::Root",
      .protocol = &kProtocolName<Protocol<>>};
  loop(0).table().cell(root()).Configure(kRoot);
  RunOnLoopOf(root(), [this] {
    InitAndConstruct({.id = root()}, [this]() -> void* {
      SetSupervision(LocalActor::Current(), options_.supervision);
      return this;
    });
  });
}

void RuntimeCore::Start() {
  SpawnRoot();
  int started = 0;
  try {
    for (; started < loop_count(); ++started) {
      driver_.Start(loop(started).loop(), started);
    }
  } catch (...) {
    StopLoops();
    while (started > 0) driver_.Join(loop(--started).loop());
    throw;
  }
}

bool RuntimeCore::OwnsCallingThread() const {
  const LoopContext* context = LoopContext::Current();
  return context != nullptr && &LoopLifecycle::Of(*context).tree() == this;
}

StallState RuntimeCore::stall(int number) const {
  const int checked = loop(number).table().loop_number();
  return watchdog_ ? watchdog_->state(checked) : StallState();
}

void RuntimeCore::SubscribeDeadLetters(Recipient<DeadLetter> subscriber) {
  for (const auto& each : loops_) each->SubscribeDeadLetters(subscriber);
}

void RuntimeCore::Shutdown(absl::Status reason) {
  {
    const std::lock_guard lock(mutex_);
    error_.Update(std::move(reason));
  }
  if (shutting_down_.exchange(true)) return;
  RunOnLoopOf(root(), [this] {
    loop(0).loop().Delay(options_.shutdown_timeout, [this] { Expire(); });
    SendDrain(root());
  });
  ThreadDriver::Notify();
}

void RuntimeCore::ShutdownOnSignals() {
  const std::lock_guard lock(mutex_);
  if (!signals_) signals_.emplace();
}

void RuntimeCore::OnUnwatchedFailure(const absl::Status& error) {
  const std::lock_guard lock(mutex_);
  unwatched_failure_.Update(error);
}

void RuntimeCore::EndIfIdle() {
  if (!ends_when_idle_ || shutting_down_) return;
  const LocalActor actor(loop(0), root());
  if (!actor.alive() || HasOrdinaryChildren(actor.cell)) return;
  std::unique_lock lock(mutex_);
  const absl::Status reason = unwatched_failure_;
  lock.unlock();
  Shutdown(reason);
}

bool RuntimeCore::ShouldShutDown() {
  const std::lock_guard lock(mutex_);
  return shutting_down_ || closing() || (signals_ && signals_->caught());
}

absl::Status RuntimeCore::Wait() {
  if (OwnsCallingThread()) {
    return absl::FailedPreconditionError(
        "a runtime cannot be waited for on one of its own loops");
  }
  const std::lock_guard lock(wait_mutex_);
  if (std::exchange(ended_, true)) return Result();
  RunOnLoopOf(root(), [this] {
    ends_when_idle_ = true;
    EndIfIdle();
  });
  EventLoop::PublishMail();
  driver_.RunUntil([this] { return ShouldShutDown(); }, kForever);
  Shutdown(absl::OkStatus());
  EventLoop::PublishMail();
  abandoned_ = !AwaitLoops() && options_.driver == nullptr;
  if (watchdog_) watchdog_->Stop();
  if (abandoned_) {
    threads_.Detach();
  } else {
    for (const auto& each : loops_) driver_.Join(each->context().loop());
  }
  const absl::Status result = Result();
  if (expired_) {
    Log(Severity::kError, std::string(result.message()));
  }
  const std::lock_guard signals_lock(mutex_);
  signals_.reset();
  return result;
}

// Returns whether every loop has closed. The root's loop has a timer for the
// deadline, but may itself be stuck, so this thread watches the deadline too.
bool RuntimeCore::AwaitLoops() {
  const auto all_closing = [this] { return closing_loops() == loop_count(); };
  const auto all_closed = [this] { return closed_ == loop_count(); };
  if (!driver_.RunUntil(all_closing, options_.shutdown_timeout)) Expire();
  if (driver_.RunUntil(all_closing, kGrace)) {
    if (driver_.RunUntil(all_closed,
                         std::max(options_.shutdown_timeout, kGrace)))
      return true;
    expired_ = true;
    ReportStuck("the end of an actor does not return");
    return false;
  }
  for (int number = 0; number < loop_count(); ++number) {
    if (const std::lock_guard lock(mutex_); responsive_[number]) continue;
    ReportStuck(absl::StrCat(DescribeActivity(loop(number).activity()),
                             ", holds loop ", number));
  }
  return false;
}

void RuntimeCore::Expire() {
  expired_ = true;
  StopLoops();
}

void RuntimeCore::StopLoops() {
  for (const auto& each : loops_) each->context().loop().Stop();
}

void RuntimeCore::OnLoopClose(LoopContext& context) {
  {
    const std::lock_guard lock(mutex_);
    responsive_[context.table().loop_number()] = true;
  }
  NoteLoopClosing();
  ThreadDriver::Notify();
  if (expired_) ReportStuckActors();
  AbortAll(context);
  ++closed_;
  ThreadDriver::Notify();
}

void RuntimeCore::ReportStuckActors() {
  uint32_t from = 0;
  do {
    const ActorPage page = ListActors(from);
    for (const ActorInfo& actor : page.actors) {
      if (IsStuck(actor)) ReportStuck(ToString(actor));
    }
    from = page.next;
  } while (from != 0);
}

void RuntimeCore::ReportStuck(const std::string& what) {
  const std::lock_guard lock(mutex_);
  if (++stuck_count_ <= kMaxStuckNamed) stuck_.push_back(what);
}

absl::Status RuntimeCore::Result() {
  const std::lock_guard lock(mutex_);
  if (!expired_) return error_;
  std::string text = absl::StrCat("the shutdown took more than ",
                                  ToString(options_.shutdown_timeout));
  if (!stuck_.empty())
    absl::StrAppend(&text, ": ", absl::StrJoin(stuck_, "; "));
  if (stuck_count_ > stuck_.size()) {
    absl::StrAppend(&text, "; and ", stuck_count_ - stuck_.size(), " more");
  }
  if (error_.ok()) return absl::DeadlineExceededError(text);
  return {error_.code(), absl::StrCat(error_.message(), "; then ", text)};
}

}  // namespace pinwheel::internal
