#include "pinwheel/net/dialer.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/net/address.h"
#include "pinwheel/net/internal/callback_awaiter.h"

namespace pinwheel {
namespace {

using internal::WithContext;

// RFC 8305's "Connection Attempt Delay".
constexpr Duration kAttemptDelay = std::chrono::milliseconds(250);

// Reorders the addresses so that IPv6 and IPv4 alternate, and keeps the order
// within each family.
std::vector<SocketAddress> AlternateFamilies(std::vector<SocketAddress> all) {
  for (auto next = all.begin(); next != all.end();) {
    const int last_family = (next++)->family();
    const auto other = std::find_if(next, all.end(), [&](const auto& address) {
      return address.family() != last_family;
    });
    if (other == all.end()) break;
    std::rotate(next, other, other + 1);
  }
  return all;
}

}  // namespace

Dialer::Dialer(EventLoop& loop)
    : loop_(loop),
      next_attempt_(loop, [this] { TryNext(); }),
      deadline_(loop, [this] { Finish(deadline_outcome_); }) {}

void Dialer::Start(std::string_view address, const DialOptions& options,
                   Callback callback) {
  Cancel();
  callback_ = std::move(callback);
  socket_options_ = options.socket;
  deadline_outcome_ = Begin(address, options);
  if (!deadline_outcome_.ok()) return deadline_.StartAt(loop_.Now());
  deadline_outcome_ = absl::DeadlineExceededError(
      absl::StrCat(context_, ": timed out after ", ToString(options.timeout)));
  deadline_.Start(options.timeout);
}

void Dialer::Cancel() {
  deadline_.Cancel();
  next_attempt_.Cancel();
  lookup_ = nullptr;
  attempts_.clear();
  failures_ = 0;
  causes_.clear();
  callback_ = nullptr;
}

absl::Status Dialer::Begin(std::string_view text, const DialOptions& options) {
  const absl::StatusOr<Address> address = Address::Parse(text);
  if (!address.ok()) return address.status();
  host_ = address->host().empty() ? "localhost" : address->host();
  context_ = "cannot connect to " + address->ToString();
  if (!address->known().empty()) {
    TryAll(address->known());
    return absl::OkStatus();
  }
  if (!options.resolver) {
    return absl::FailedPreconditionError(
        context_ + ": a host name needs DialOptions::resolver = DnsResolver()");
  }
  lookup_ = options.resolver(
      loop_, host_, address->port(),
      [this](absl::StatusOr<std::vector<SocketAddress>> found) {
        if (found.ok() && found->empty()) {
          found = absl::NotFoundError("the name has no address");
        }
        if (!found.ok()) return Finish(WithContext(found.status(), context_));
        TryAll(*found);
      });
  return absl::OkStatus();
}

void Dialer::TryAll(const std::vector<SocketAddress>& addresses) {
  addresses_ = AlternateFamilies(addresses);
  TryNext();
}

void Dialer::TryNext() {
  if (attempts_.size() == addresses_.size()) return;
  const SocketAddress& address = addresses_[attempts_.size()];
  attempts_.emplace_back(loop_).Start(
      address, Duration::zero(),
      [this, family = address.family()](absl::StatusOr<Descriptor> descriptor) {
        OnAttempt(family, std::move(descriptor));
      });
  if (attempts_.size() < addresses_.size()) next_attempt_.Start(kAttemptDelay);
}

void Dialer::OnAttempt(int family, absl::StatusOr<Descriptor> descriptor) {
  if (descriptor.ok()) {
    const absl::Status set =
        SetSocketOptions(*descriptor, family, socket_options_);
    if (!set.ok()) return Finish(WithContext(set, context_));
    return Finish(Socket{
        .descriptor = *std::move(descriptor), .outgoing = true, .host = host_});
  }
  const absl::Status& failure = descriptor.status();
  absl::StrAppend(&causes_, failures_++ == 0 ? "" : "; ", failure.message());
  if (failures_ < addresses_.size()) return TryNext();
  // Each cause names the numeric address that was tried. If that is the address
  // that the caller gave, adding the context would only repeat it.
  if (causes_.starts_with(context_)) return Finish(failure);
  Finish(
      absl::Status(failure.code(), absl::StrCat(context_, " (", causes_, ")")));
}

void Dialer::Finish(absl::StatusOr<Socket> outcome) {
  Callback callback = std::move(callback_);
  Cancel();
  callback(std::move(outcome));
}

Task<absl::StatusOr<Socket>> Dial(std::string address, DialOptions options) {
  internal::CallbackAwaiter<absl::StatusOr<Socket>> outcome("a connection");
  Dialer dialer(EventLoop::Here());
  dialer.Start(address, options, outcome.callback());
  co_return co_await outcome;
}

}  // namespace pinwheel
