// Opens a connection to an address as people write it. It needs no actor.
//
//   absl::StatusOr<Socket> socket = co_await Dial("localhost:6379");
//
//   Dialer dialer(loop);
//   dialer.Start("[::1]:80", {}, [](absl::StatusOr<Socket> socket) { ... });
//
// Every address of the host is tried, under one deadline. Attempts alternate
// between IPv6 and IPv4, and one that is slow to answer does not hold up the
// next.

#ifndef PINWHEEL_NET_DIALER_H_
#define PINWHEEL_NET_DIALER_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "pinwheel/loop/backoff.h"
#include "pinwheel/loop/connect.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/loop/timer.h"
#include "pinwheel/net/socket.h"
#include "pinwheel/net/stream_options.h"

namespace pinwheel {

using LookupCallback =
    absl::AnyInvocable<void(absl::StatusOr<std::vector<SocketAddress>>)>;

// Begins to look up a host's addresses, and calls back once, from the loop.
// Dropping the result cancels the look-up; the callback may do so.
using Resolver = std::function<std::shared_ptr<void>(
    EventLoop& loop, const std::string& host, uint16_t port,
    LookupCallback callback)>;

struct DialOptions {
  // The dialer does not use these. They are for the code that opens a Stream on
  // the connected socket.
  StreamOptions stream = {};
  SocketOptions socket = {};
  // Covers the look-up and every attempt.
  Duration timeout = std::chrono::seconds(10);
  // Required for any host name other than "localhost". See DnsResolver in
  // dns.h.
  Resolver resolver = {};
};

// Makes one connection at a time. Destroying it cancels the attempt in
// progress.
class Dialer final {
 public:
  using Callback = absl::AnyInvocable<void(absl::StatusOr<Socket>)>;

  explicit Dialer(EventLoop& loop);

  // Calls back exactly once unless cancelled, and never from within this call.
  // The callback may destroy or restart the dialer. An error names the address.
  void Start(std::string_view address, const DialOptions& options,
             Callback callback);
  void Cancel();

 private:
  absl::Status Begin(std::string_view text, const DialOptions& options);
  void TryAll(const std::vector<SocketAddress>& addresses);
  void TryNext();
  void OnAttempt(int family, absl::StatusOr<Descriptor> descriptor);
  void Finish(absl::StatusOr<Socket> outcome);

  EventLoop& loop_;
  Callback callback_;
  std::string host_;
  std::string context_;  // What an error begins with.
  SocketOptions socket_options_;
  std::shared_ptr<void> lookup_;
  std::vector<SocketAddress> addresses_;
  std::list<Connector> attempts_;
  size_t failures_ = 0;
  std::string causes_;
  Timer next_attempt_;
  // Reports the timeout. It also reports a failure that Start finds at once,
  // because Start must not call the callback itself.
  Timer deadline_;
  absl::Status deadline_outcome_;
};

Task<absl::StatusOr<Socket>> Dial(std::string address,
                                  DialOptions options = {});

}  // namespace pinwheel

#endif  // PINWHEEL_NET_DIALER_H_
