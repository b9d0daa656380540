// Starts the kv service, drives it over loopback from client actors, checks
// every answer, and reports the speed.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "pinwheel/examples/kv_service/service.h"
#include "pinwheel/net/client.h"

ABSL_FLAG(uint16_t, loops, 2, "How many event loops. 0 is one for each CPU.");
ABSL_FLAG(uint16_t, clients, 16, "How many connections.");
ABSL_FLAG(uint32_t, rounds, 1000, "How many pipelines each client sends.");

namespace {

using pinwheel::Duration;
using pinwheel::OrReturn;
using pinwheel::Task;

// Each key gets a SET, a GET and an INCR in every pipeline.
constexpr int kKeysPerClient = 16;
constexpr int kCommandsPerRound = 3 * kKeysPerClient;

struct Finished {
  std::vector<Duration> latencies;
};
struct Report : pinwheel::Protocol<Finished> {};

class Driver : public pinwheel::Connection<> {
 public:
  Driver(int number, pinwheel::Ref<Report> report)
      : number_(number), report_(report) {}

  Task<absl::Status> Run() {
    Finished finished;
    for (int64_t round = 1; round <= absl::GetFlag(FLAGS_rounds); ++round) {
      std::string requests;
      std::string expected;
      for (int i = 0; i < kKeysPerClient; ++i) {
        const std::string key = absl::StrCat(number_, ":", i);
        const std::string value = absl::StrCat(key, "/", round);
        absl::StrAppend(&requests, "SET ", key, " ", value, "\r\nGET ", key,
                        "\r\nINCR count:", key, "\r\n");
        absl::StrAppend(&expected, "+OK\r\n$", value.size(), "\r\n", value,
                        "\r\n:", round, "\r\n");
      }
      const pinwheel::TimePoint start = loop().RefreshNow();
      stream().Write(requests);
      co_await OrReturn(co_await Expect(expected));
      finished.latencies.push_back(loop().RefreshNow() - start);
    }
    report_.Send(std::move(finished));
    co_return absl::OkStatus();
  }

 private:
  Task<absl::Status> Expect(std::string_view expected) {
    while (!expected.empty()) {
      const std::string bytes = co_await OrReturn(co_await Read());
      if (!expected.starts_with(bytes)) {
        co_return absl::InternalError("a wrong answer: " + bytes);
      }
      expected.remove_prefix(bytes.size());
    }
    co_return absl::OkStatus();
  }

  const int number_;
  const pinwheel::Ref<Report> report_;
};

class Demo : public pinwheel::Actor<Report> {
 public:
  explicit Demo(std::string address) : address_(std::move(address)) {}

  void OnStart() {
    for (int i = 0; i < clients_; ++i) {
      const pinwheel::AnyRef client = Spawn<pinwheel::Client<Driver>>(
          {.loop = pinwheel::kAnyLoop}, address_, pinwheel::ClientOptions{}, i,
          self());
      Watch(client, [this](const absl::Status& reason) {
        if (!reason.ok()) runtime().Shutdown(reason);
      });
    }
  }

  void On(Finished client) {
    latencies_.insert(latencies_.end(), client.latencies.begin(),
                      client.latencies.end());
    if (++finished_ < clients_) return;
    Print();
    runtime().Shutdown();
  }

 private:
  void Print() {
    const double seconds =
        std::chrono::duration<double>(loop().RefreshNow() - start_).count();
    const size_t commands = latencies_.size() * kCommandsPerRound;
    std::ranges::sort(latencies_);
    const auto percentile = [this](size_t percent) {
      return latencies_[latencies_.size() * percent / 100].count() / 1000;
    };
    absl::PrintF("kv on %s: %d loops, %d clients\n", address_,
                 runtime().loop_count(), clients_);
    absl::PrintF("%d commands in %.2f s, every answer checked\n", commands,
                 seconds);
    absl::PrintF("%.0f messages per second\n", commands / seconds);
    absl::PrintF("latency of a pipeline of %d: p50 %d us, p99 %d us\n",
                 kCommandsPerRound, percentile(50), percentile(99));
  }

  const std::string address_;
  const int clients_ = absl::GetFlag(FLAGS_clients);
  const pinwheel::TimePoint start_ = loop().RefreshNow();
  int finished_ = 0;
  std::vector<Duration> latencies_;
};

absl::Status RunDemo() {
  if (absl::GetFlag(FLAGS_clients) == 0 || absl::GetFlag(FLAGS_rounds) == 0) {
    return absl::InvalidArgumentError(
        "--clients and --rounds must be at least 1");
  }
  pinwheel::Runtime runtime({.loops = absl::GetFlag(FLAGS_loops)});
  const auto address = kv::Serve(runtime, "127.0.0.1:0");
  if (!address.ok()) return address.status();
  runtime.Spawn<Demo>(address->ToString());
  return runtime.Wait();
}

}  // namespace

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  const absl::Status result = RunDemo();
  if (!result.ok()) absl::FPrintF(stderr, "%s\n", result.ToString());
  return result.ok() ? 0 : 1;
}
