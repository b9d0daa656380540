// Keeps one 64-byte request in flight on each of 100 connections, checks every
// byte that comes back, and prints what it saw as JSON.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <span>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "pinwheel/benchmarks/peers/system_calls.h"

ABSL_FLAG(uint16_t, port, 0, "The server's port, on 127.0.0.1.");
ABSL_FLAG(int, seconds, 2, "How long to send for.");

namespace pinwheel::peers {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kConnections = 100;
constexpr int kPatienceMilliseconds = 10'000;

[[noreturn]] void Fail(const char* cause) {
  std::fprintf(stderr, "%s\n", cause);
  std::exit(1);
}

class Connection {
 public:
  void Open(uint16_t port, int epoll) {
    sockaddr_in address = Loopback(port);
    Check(connect(fd_, reinterpret_cast<sockaddr*>(&address), sizeof address),
          "connect");
    WatchInput(epoll, fd_, {.ptr = this});
  }

  void Send(uint64_t serial) {
    request_.fill(serial);
    received_ = 0;
    sent_at_ = Clock::now();
    Check(send(fd_, request_.data(), kBytes, MSG_NOSIGNAL), "send");
  }

  // Returns whether the answer is complete.
  bool Receive() {
    const ssize_t size =
        Check(recv(fd_, &answer_[received_], kBytes - received_, 0), "recv");
    if (size == 0) Fail("the server closed a connection");
    received_ += size;
    if (received_ < kBytes) return false;
    if (std::memcmp(answer_.data(), request_.data(), kBytes) != 0) {
      Fail("an answer differs from its request");
    }
    return true;
  }

  Clock::time_point sent_at() const { return sent_at_; }

 private:
  static constexpr size_t kBytes = 64;

  const int fd_ = NewSocket();
  std::array<uint64_t, kBytes / sizeof(uint64_t)> request_;
  std::array<char, kBytes> answer_;
  size_t received_ = 0;
  Clock::time_point sent_at_;
};

double Microseconds(std::vector<Clock::duration>& latencies, int percentile) {
  const auto nth = latencies.begin() + (latencies.size() * percentile / 100);
  std::nth_element(latencies.begin(), nth, latencies.end());
  return std::chrono::duration<double, std::micro>(*nth).count();
}

void Drive(uint16_t port, Clock::duration duration) {
  const int epoll = Check(epoll_create1(0), "epoll_create1");
  std::vector<Connection> connections(kConnections);
  for (Connection& connection : connections) connection.Open(port, epoll);

  std::vector<Clock::duration> latencies;
  uint64_t serial = 0;
  const Clock::time_point start = Clock::now();
  for (Connection& connection : connections) connection.Send(++serial);
  std::array<epoll_event, kConnections> events;
  while (latencies.size() < serial) {
    const int count = Check(
        epoll_wait(epoll, events.data(), events.size(), kPatienceMilliseconds),
        "epoll_wait");
    if (count == 0) Fail("the server stopped answering");
    for (const epoll_event& event : std::span(events).first(count)) {
      auto& connection = *static_cast<Connection*>(event.data.ptr);
      if (!connection.Receive()) continue;
      const Clock::time_point now = Clock::now();
      latencies.push_back(now - connection.sent_at());
      if (now - start < duration) connection.Send(++serial);
    }
  }
  const std::chrono::duration<double> elapsed = Clock::now() - start;
  std::printf(
      "{\"requests\": %zu, \"seconds\": %f, \"p50_us\": %f, \"p99_us\": %f}\n",
      latencies.size(), elapsed.count(), Microseconds(latencies, 50),
      Microseconds(latencies, 99));
}

}  // namespace
}  // namespace pinwheel::peers

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  pinwheel::peers::Drive(absl::GetFlag(FLAGS_port),
                         std::chrono::seconds(absl::GetFlag(FLAGS_seconds)));
}
