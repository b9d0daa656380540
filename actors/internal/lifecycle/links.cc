#include "pinwheel/actors/internal/lifecycle/links.h"

#include <cstddef>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/actors/internal/core/control.h"
#include "pinwheel/actors/internal/lifecycle/stop.h"
#include "pinwheel/actors/internal/lifecycle/watch.h"

namespace pinwheel::internal {
namespace {

constexpr Cause kWatch = NamedCause("a watch");
constexpr Cause kLink = NamedCause("a link");

// Keeps an error short as it passes along a chain of links.
constexpr size_t kMaxQuotedBytes = 1000;

class WatchCallback final : public Callback, DeathWatch {
 public:
  WatchCallback(const LocalActor& owner, ActorId other,
                absl::AnyInvocable<void(absl::Status)> action)
      : Callback(owner, kWatch, nullptr),
        DeathWatch(other),
        on_death_(std::move(action)) {
    Begin();
  }

 private:
  void OnDeath(absl::Status reason) override {
    SetAction(
        [action = std::move(on_death_), reason = std::move(reason)]() mutable {
          action(std::move(reason));
        });
    Trigger();
  }

  absl::AnyInvocable<void(absl::Status)> on_death_;
};

void FailByLink(const LocalActor& actor, const std::string& other,
                const absl::Status& reason) {
  const Phase phase = actor.cell.phase();
  if (phase != Phase::kStarting && phase != Phase::kRunning) return;
  const ActorScope scope(actor, kLink);
  Fail(actor, {reason.code(),
               absl::StrCat(other, " failed: ",
                            reason.message().substr(0, kMaxQuotedBytes))});
}

// It does not wait for a turn, so it ends a suspended handler too. It is
// destroyed when its owner stops, and passes a failure on from there.
class LinkCallback final : public Callback, DeathWatch {
 public:
  LinkCallback(const LocalActor& owner, ActorId other)
      : Callback(owner, kLink, nullptr), DeathWatch(other) {
    Begin();
  }
  ~LinkCallback() override {
    const absl::Status reason = owner().cell.exit_reason();
    if (reason.ok()) return;
    RunWithActor(target(), [name = Describe(owner().id),
                            reason](const LocalActor& other) {
      FailByLink(other, name, reason);
    });
  }

 private:
  void OnDeath(absl::Status reason) override {
    if (!reason.ok()) FailByLink(owner(), Describe(target()), reason);
    delete this;
  }
};

}  // namespace

Callback* Watch(const LocalActor& owner, ActorId other,
                absl::AnyInvocable<void(absl::Status)> action) {
  return new WatchCallback(owner, other, std::move(action));
}

Callback* Link(const LocalActor& owner, ActorId other) {
  return new LinkCallback(owner, other);
}

}  // namespace pinwheel::internal
