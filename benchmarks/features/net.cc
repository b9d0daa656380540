// Sockets over loopback, with both ends in this process.

#include <sys/resource.h>

#include <deque>
#include <string>

#include "benchmarks/features/harness.h"
#include "pinwheel/actors/event.h"
#include "pinwheel/net/dialer.h"
#include "pinwheel/net/listener.h"
#include "pinwheel/net/udp.h"

namespace pinwheel::bench {
namespace {

using benchmark::State;

// Answers each run of `size` bytes with one byte.
class Acknowledger : public Connection<> {
 public:
  explicit Acknowledger(size_t size) : size_(size) {}

  size_t OnData(std::string_view bytes) {
    for (received_ += bytes.size(); received_ >= size_; received_ -= size_) {
      stream().Write("k");
    }
    return bytes.size();
  }

 private:
  const size_t size_;
  size_t received_ = 0;
};

std::string Serve(Driver& driver, size_t size) {
  absl::StatusOr<ListeningSocket> socket = ListeningSocket::Bind("127.0.0.1:0");
  Check(socket.status());
  std::string address = socket->address().ToString();
  driver.Spawn<Listener<Acknowledger>>(std::move(socket), size);
  return address;
}

Task<> Open(Stream& stream, std::string address) {
  absl::StatusOr<Socket> socket = co_await Dial(std::move(address));
  Check(socket.status());
  stream.Open(*std::move(socket));
}

// Connects, gets one answer from the new actor, and resets: a close in good
// order would use up the ports.
void AcceptConnection(State& state) {
  RunInActor(1, [&](Driver& driver) -> Task<> {
    const std::string address = Serve(driver, 1);
    for ([[maybe_unused]] auto iteration : state) {
      Stream stream(EventLoop::Here());
      co_await Open(stream, address);
      stream.Write("x");
      Check((co_await stream.Read()).status());
      stream.Abort(absl::CancelledError());
    }
    ReportOperations(state, 1);
  });
}
BENCHMARK(AcceptConnection)->UseRealTime();

// Each connection in turn gets one answer, while the others are idle. Both ends
// of the larger number fit in a limit of 20,000 descriptors.
void MostlyIdleConnections(State& state) {
  rlimit descriptors = {};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
  RunInActor(1, [&](Driver& driver) -> Task<> {
    const std::string address = Serve(driver, 1);
    std::deque<Stream> streams;
    while (std::ssize(streams) < state.range(0)) {
      co_await Open(streams.emplace_back(EventLoop::Here()), address);
    }
    for ([[maybe_unused]] auto iteration : state) {
      for (Stream& stream : streams) {
        stream.Write("x");
        Check((co_await stream.Read()).status());
      }
    }
    for (Stream& stream : streams) stream.Abort(absl::CancelledError());
    ReportOperations(state, state.range(0));
  });
}
BENCHMARK(MostlyIdleConnections)->Arg(10)->Arg(9'900)->UseRealTime();

// Sends 4 MiB in writes of the given size, as fast as the peer takes them.
void BulkTcp(State& state) {
  constexpr size_t kBytes = size_t{4} << 20;
  RunInActor(1, [&](Driver& driver) -> Task<> {
    const std::string piece(state.range(0), 'x');
    Stream stream(EventLoop::Here());
    co_await Open(stream, Serve(driver, kBytes));
    for ([[maybe_unused]] auto iteration : state) {
      for (size_t sent = 0; sent < kBytes; sent += piece.size()) {
        stream.Write(piece);
        if (stream.behind()) Check(co_await stream.CaughtUp());
      }
      Check((co_await stream.Read()).status());
    }
    state.SetBytesProcessed(state.iterations() * kBytes);
    ReportOperations(state, kBytes / piece.size());
  });
}
BENCHMARK(BulkTcp)->Arg(64)->Arg(4096)->Arg(256 << 10)->UseRealTime();

struct DatagramCounter final : DatagramHandler {
  void OnDatagram(std::string_view /*bytes*/,
                  const SocketAddress& /*from*/) override {
    if (--awaited == 0) done.Set();
  }
  int64_t awaited = 0;
  Event done;
};

// A socket sends itself a burst of 64-byte datagrams, which its buffer holds.
void UdpBurst(State& state) {
  RunInActor(1, [&](Driver& /*driver*/) -> Task<> {
    DatagramCounter counter;
    UdpSocket socket(EventLoop::Here(), counter);
    Check(socket.Bind("127.0.0.1:0"));
    const std::string datagram(64, 'x');
    for ([[maybe_unused]] auto iteration : state) {
      counter.done.Reset();
      for (; counter.awaited < state.range(0); ++counter.awaited) {
        Check(socket.Send(datagram, socket.address()));
      }
      co_await counter.done.Wait();
    }
    ReportOperations(state, state.range(0));
  });
}
BENCHMARK(UdpBurst)->Arg(1)->Arg(64)->UseRealTime();

}  // namespace
}  // namespace pinwheel::bench
