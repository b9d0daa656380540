#include "pinwheel/net/cluster/internal/lease.h"

#include "pinwheel/loop/sleep.h"
#include "pinwheel/loop/when.h"
#include "pinwheel/net/cluster/internal/write_batcher.h"

namespace pinwheel::internal::inline cluster {

// The lease is timed from when the request was sent. That is safe, because the
// store times it from when the request arrived, which is later. The deadline is
// a tenth of the TTL early, to allow for clocks that run at different rates.
void Lease::ExtendFrom(TimePoint sent) {
  deadline_ = Later(sent, ttl_ - (ttl_ / 10));
  next_renewal_ = Later(sent, ttl_ / 4);
}

Task<absl::Status> Lease::Acquire() {
  co_await OrReturn(co_await Revoke());
  const TimePoint sent = loop_.RefreshNow();
  id_ = co_await OrReturn(co_await store_.Grant(ttl_));
  ExtendFrom(sent);
  co_return absl::OkStatus();
}

Task<absl::Status> Lease::Revoke() {
  deadline_ = TimePoint::min();
  if (id_ == 0) co_return absl::OkStatus();
  const absl::Status revoked = co_await store_.Revoke(id_);
  if (!revoked.ok() && !absl::IsNotFound(revoked)) co_return revoked;
  id_ = 0;
  co_return absl::OkStatus();
}

Task<absl::Status> Lease::KeepAlive() {
  absl::Status cause;
  co_await WhenAny(Renew(cause), AwaitDeadline());
  deadline_ = TimePoint::min();
  co_return cause.ok() ? absl::UnavailableError("no renewal came back in time")
                       : cause;
}

Task<> Lease::Renew(absl::Status& last_failure) {
  while (!absl::IsNotFound(last_failure)) {
    co_await Sleep(last_failure.ok() ? next_renewal_ - loop_.Now()
                                     : RetryDelay());
    const TimePoint sent = loop_.RefreshNow();
    last_failure = co_await store_.Renew(id_);
    if (!valid()) co_return;
    if (last_failure.ok()) ExtendFrom(sent);
  }
}

Task<> Lease::AwaitDeadline() {
  while (valid()) co_await Sleep(deadline_ - loop_.Now());
}

}  // namespace pinwheel::internal::inline cluster
