// A TCP proxy. Each side is read only as fast as the other takes the bytes, and
// a half-close or a reset is passed on.
//
//   ./dev run proxy --port=7000 --upstream=localhost:6379

#include <chrono>
#include <memory>
#include <string>
#include <utility>

#include "absl/flags/flag.h"
#include "pinwheel/examples/server.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/loop/timeout.h"
#include "pinwheel/loop/when.h"
#include "pinwheel/net/address.h"
#include "pinwheel/net/connection.h"
#include "pinwheel/net/dns.h"

ABSL_FLAG(std::string, upstream, "",
          "Where to connect for each client, as host:port.");

namespace {

using pinwheel::Stream;
using pinwheel::Task;

// How long a shutdown lets tunnels go on.
constexpr std::chrono::seconds kGrace(2);

// Copies until `from` ends, and passes that on.
Task<> Copy(Stream& from, Stream& to) {
  absl::Status status;
  while (status.ok()) {
    const absl::StatusOr<std::string> bytes = co_await from.Read();
    if (absl::IsOutOfRange(bytes.status())) co_return to.ShutdownWrite();
    if (!bytes.ok()) co_return to.Abort(bytes.status());
    to.Write(*bytes);
    // If `to` has failed, the other copy reports it after the last bytes.
    status = co_await to.CaughtUp();
  }
}

class Tunnel : public pinwheel::Connection<> {
 public:
  explicit Tunnel(std::string address) : address_(std::move(address)) {}

  Task<> Run() {
    absl::StatusOr<pinwheel::Socket> socket = co_await pinwheel::Dial(
        address_, {.resolver = pinwheel::DnsResolver()});
    if (!socket.ok()) {
      pinwheel::Log(pinwheel::Severity::kWarning, socket.status().ToString());
      co_return stream().Abort(socket.status());
    }
    upstream_.Open(*std::move(socket));
    co_await pinwheel::WhenAll(Copy(stream(), upstream_),
                               Copy(upstream_, stream()));
    upstream_.Close();
    (co_await upstream_.Closed()).IgnoreError();
  }

  // A proxy cannot tell where a request ends, so it must not end one cleanly.
  Task<> OnDrain() {
    (co_await pinwheel::WithTimeout(stream().Closed(), kGrace)).IgnoreError();
    if (stream().closed()) co_return;
    const absl::Status cut =
        absl::UnavailableError("the proxy is shutting down");
    stream().Abort(cut);
    upstream_.Abort(cut);
  }

 private:
  const std::string address_;
  Stream upstream_{loop()};
};

}  // namespace

int main(int argc, char** argv) {
  examples::Server server(argc, argv);
  const std::string upstream = absl::GetFlag(FLAGS_upstream);
  if (const auto parsed = pinwheel::Address::Parse(upstream); !parsed.ok()) {
    return server.Run(absl::InvalidArgumentError(
        "--upstream: " + std::string(parsed.status().message())));
  }
  // The two directions are independent, so a client that is behind is still
  // read.
  return server.Serve<Tunnel>({.stream = {.pause_when_behind = false}},
                              upstream);
}
