#include "pinwheel/net/client.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/net/address.h"

namespace pinwheel::internal {
namespace {

// The delay stops growing long before this.
constexpr int kMostFailuresCounted = 64;

}  // namespace

Redialer::Redialer(ConnectionBase& actor, std::string address,
                   ClientOptions options)
    : actor_(actor),
      address_(std::move(address)),
      options_(std::move(options)),
      dialer_(actor.loop()),
      delay_(actor.loop(), [this] { Dial(); }) {
  // A malformed address, or a name with no resolver, will not get better.
  const absl::StatusOr<Address> parsed = Address::Parse(address_);
  if (!parsed.ok() || (parsed->known().empty() && !options_.dial.resolver)) {
    options_.reconnect.reset();
  }
  Dial();
}

void Redialer::Dial() {
  dialer_.Start(address_, options_.dial, [this](absl::StatusOr<Socket> socket) {
    OnOutcome(std::move(socket));
  });
}

void Redialer::OnOutcome(absl::StatusOr<Socket> socket) {
  if (socket.ok()) {
    connected_at_ = actor_.loop().Now();
    return actor_.stream().Open(*std::move(socket), options_.dial.stream);
  }
  if (!options_.reconnect) return actor_.stream().Abort(socket.status());
  Log(Severity::kWarning,
      absl::StrCat(socket.status().message(), "; trying again"));
  DialLater();
}

void Redialer::DialLater() {
  dialer_.Cancel();
  delay_.Start(options_.reconnect->Delay(failures_, actor_.loop()));
  failures_ = std::min(failures_ + 1, kMostFailuresCounted);
}

bool Redialer::Redial() {
  if (!options_.reconnect) return false;
  // The backoff starts afresh only after a connection that lasted, since a
  // server that accepts and then hangs up has not recovered.
  const std::optional<TimePoint> since = std::exchange(connected_at_, {});
  if (since && actor_.loop().Now() - *since >= options_.reconnect->longest) {
    failures_ = 0;
  }
  actor_.NewStream();
  DialLater();
  return true;
}

// Output that is waiting gets one last attempt.
void Redialer::Stop() {
  options_.reconnect.reset();
  if (connected_at_) return;
  const bool between_attempts = delay_.pending();
  delay_.Cancel();
  if (actor_.stream().unsent() == 0) {
    dialer_.Cancel();
    actor_.stream().Abort(
        absl::CancelledError("closed before it had connected"));
  } else if (between_attempts) {
    Dial();
  }
}

}  // namespace pinwheel::internal
