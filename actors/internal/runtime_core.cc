#include "pinwheel/actors/internal/runtime_core.h"

#include <stdexcept>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "pinwheel/actors/actor.h"
#include "pinwheel/actors/internal/drain.h"
#include "pinwheel/actors/internal/supervisor.h"
#include "pinwheel/loop/internal/cpus.h"
#include "pinwheel/loop/log.h"

namespace pinwheel {

// The parent of the top-level actors.
class Root : public Actor<> {
 public:
  Root(internal::RuntimeCore* core, const Supervision& supervision)
      : core_(*core) {
    SetSupervision(supervision);
  }
  void OnStop(const absl::Status& /*reason*/) { core_.StopLoops(); }

 private:
  internal::RuntimeCore& core_;
};

namespace internal {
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
  Supervisor::Validate(options.supervision);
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
  absl::Cleanup on_failure = [this] {
    for (const auto& host : hosts_) LoopInternals(host->loop).Close();
  };
  for (int position = 0; position < options_.loops; ++position) {
    hosts_.push_back(std::make_unique<Host>(*this, position, options_));
  }
  root_ = host(0).TakeId(host(0));
  if (options_.driver == nullptr && options_.stall_threshold != kForever) {
    std::vector<EventLoop*> loops(hosts_.size());
    for (const auto& host : hosts_) loops[host->position] = &host->loop;
    watchdog_.emplace(loops, options_.stall_threshold, &Describe);
  }
  std::move(on_failure).Cancel();
}

// A loop that never ran closes here, and needs the other members for that.
RuntimeCore::~RuntimeCore() {
  for (const auto& host : hosts_) LoopInternals(host->loop).Close();
}

void RuntimeCore::Start() {
  SendControl(root_, [this] {
    Bear({.id = root_, .type = &kActorClass<Root>},
         [this] { return NewActor<Root>(this, options_.supervision); });
  });
  int started = 0;
  try {
    for (; started < loop_count(); ++started) {
      driver_.Start(host(started).loop, started);
    }
  } catch (...) {
    StopLoops();
    while (started > 0) driver_.Join(host(--started).loop);
    throw;
  }
}

Host& RuntimeCore::host(int position) const {
  if (position >= 0 && position < loop_count()) return *hosts_[position];
  throw std::out_of_range(absl::StrCat("there is no loop ", position,
                                       " in a runtime of ", loop_count()));
}

StallState RuntimeCore::stall(int position) const {
  const Host& watched = host(position);
  return watchdog_ ? watchdog_->state(watched.position) : StallState();
}

void RuntimeCore::Shutdown(absl::Status reason) {
  {
    const std::lock_guard lock(mutex_);
    error_.Update(std::move(reason));
  }
  if (shutting_down_.exchange(true)) return;
  SendControl(root_, [this] {
    host(0).loop.Delay(options_.shutdown_timeout, [this] { Expire(); });
    SendDrain(root_);
  });
  ThreadDriver::Notify();
}

void RuntimeCore::ShutdownOnSignals() {
  const std::lock_guard lock(mutex_);
  if (!signals_) signals_.emplace();
}

void RuntimeCore::NoteUnwatchedFailure(const absl::Status& error) {
  const std::lock_guard lock(mutex_);
  unwatched_failure_.Update(error);
}

void RuntimeCore::EndIfIdle() {
  if (!ends_when_idle_ || shutting_down_) return;
  const std::optional<Resident> root = Resident::Find(root_);
  if (!root || !root->cell().children.only_daemons()) return;
  std::unique_lock lock(mutex_);
  const absl::Status reason = unwatched_failure_;
  lock.unlock();
  Shutdown(reason);
}

bool RuntimeCore::ShouldShutDown() {
  const std::lock_guard lock(mutex_);
  return shutting_down_ || closing_ > 0 || (signals_ && signals_->caught());
}

absl::Status RuntimeCore::Wait() {
  if (Host::Current() != nullptr && &Host::Current()->core == this) {
    return absl::FailedPreconditionError(
        "a runtime cannot be waited for on one of its own loops");
  }
  const std::lock_guard lock(wait_mutex_);
  if (std::exchange(ended_, true)) return Result();
  SendControl(root_, [this] {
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
    for (const auto& host : hosts_) driver_.Join(host->loop);
  }
  const absl::Status result = Result();
  if (expired_) {
    Log(Severity::kError, std::string(result.message()));
  }
  const std::lock_guard signals_lock(mutex_);
  signals_.reset();
  return result;
}

// The root's loop may be the one that is stuck, so this keeps the time too.
bool RuntimeCore::AwaitLoops() {
  const auto all_closing = [this] { return closing_ == loop_count(); };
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
  for (const auto& host : hosts_) {
    if (const std::lock_guard lock(mutex_); responsive_[host->position]) {
      continue;
    }
    ReportStuck(absl::StrCat(DescribeActivity(host->loop), ", holds loop ",
                             host->position));
  }
  return false;
}

void RuntimeCore::Expire() {
  expired_ = true;
  StopLoops();
}

void RuntimeCore::StopLoops() {
  for (const auto& host : hosts_) host->loop.Stop();
}

void RuntimeCore::OnClosing(Host& host) {
  {
    const std::lock_guard lock(mutex_);
    responsive_[host.position] = true;
  }
  ++closing_;
  ThreadDriver::Notify();
  if (!expired_) return;
  uint32_t from = 0;
  do {
    const ActorPage page = ListActors(from);
    for (const ActorInfo& actor : page.actors) {
      if (IsStuck(actor)) ReportStuck(ToString(actor));
    }
    from = page.next;
  } while (from != 0);
}

void RuntimeCore::OnClosed() {
  ++closed_;
  ThreadDriver::Notify();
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

}  // namespace internal
}  // namespace pinwheel
