// Durable counters, one for each key, and a load that records what it is told.

#ifndef PINWHEEL_EXAMPLES_COUNTERS_COUNTERS_H_
#define PINWHEEL_EXAMPLES_COUNTERS_COUNTERS_H_

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "pinwheel/examples/counters/counters.pb.h"
#include "pinwheel/examples/counters/history.h"
#include "pinwheel/net/cluster/cluster.h"

namespace counters {

struct Counter : pinwheel::Protocol<Increment, Read> {};
using Counters = pinwheel::Keyed<Counter>;

inline constexpr char kKind[] = "counter";

// Both throw at an error.
Counters Host(const pinwheel::Cluster& cluster,
              const pinwheel::KeyedOptions& options = {});
Counters Use(const pinwheel::Cluster& cluster);

struct LoadOptions {
  int keys = 64;
  // Each has one operation under way at a time.
  int clients = 64;
  int read_percent = 0;
  // Between one client's operations.
  pinwheel::Duration pause{};
  pinwheel::Duration timeout = std::chrono::seconds(30);
};

// Any thread may use it. It must outlive the runtimes that run its clients.
class Load {
 public:
  explicit Load(const LoadOptions& options) : options_(options) {}

  static std::string Key(int number) { return "key-" + std::to_string(number); }

  // They run until the actor that this returns is stopped, or until Finish.
  pinwheel::AnyRef StartClients(pinwheel::Runtime& runtime, Counters counters);

  // Whether each key has acknowledged an increment that was sent after `time`.
  bool ServedSince(pinwheel::TimePoint time) const;
  size_t acknowledged() const;

  // No further operation begins.
  void Finish();
  // Reads every ledger, and checks the history against them. It blocks.
  absl::Status Audit(Counters counters) const;
  History history() const;

 private:
  class Clients;

  const LoadOptions options_;
  mutable std::mutex mutex_;
  History history_;
  std::map<std::string, pinwheel::TimePoint> served_;
  size_t acknowledged_ = 0;
  bool finished_ = false;
};

}  // namespace counters

#endif  // PINWHEEL_EXAMPLES_COUNTERS_COUNTERS_H_
