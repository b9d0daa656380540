// Your own counters, gauges and histograms, which /metrics shows.
//
//   metrics::Counter orders("shop_orders_total", "Orders taken.",
//                           {{"region", "eu"}});
//   orders.Add();
//
// Each object is a small, copyable handle to a series that lasts as long as the
// process. Handles with the same name and labels share the series, so a metric
// that is a member of an actor keeps its value when the actor restarts. Any
// thread may use them.
//
// Making a handle takes a lock, so keep it. The constructors throw
// std::invalid_argument for a name that Prometheus would not accept, or that is
// in use for something else, and std::length_error past kMaxValues.

#ifndef PINWHEEL_LOOP_METRICS_METRICS_H_
#define PINWHEEL_LOOP_METRICS_METRICS_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel::metrics {

using Labels = std::map<std::string, std::string>;

// The limit on values in the whole process. A counter or gauge uses one, and a
// histogram uses the number of its bounds plus two.
inline constexpr size_t kMaxValues = 262'144;
// The limit on the total size of one series's label names and values.
inline constexpr size_t kMaxLabelBytes = 4096;

// A total that only grows. Each thread adds to a copy of its own, with no
// atomic operation. A name that does not end in "_total" gets that ending.
class Counter {
 public:
  Counter(std::string_view name, std::string_view help,
          const Labels& labels = {});

  // Throws std::invalid_argument unless `amount` is zero or more.
  void Add(double amount = 1) const;
  double value() const;

 private:
  uint32_t cell_;
};

// A value that goes up and down. It is one atomic, which all threads share.
class Gauge {
 public:
  Gauge(std::string_view name, std::string_view help,
        const Labels& labels = {});

  void Set(double value) const {
    value_->store(value, std::memory_order_relaxed);
  }
  void Add(double amount) const {
    value_->fetch_add(amount, std::memory_order_relaxed);
  }
  double value() const { return value_->load(std::memory_order_relaxed); }

 private:
  std::atomic<double>* value_;
};

// Counts observations by size. Like a counter, it has a copy for each thread.
class Histogram {
 public:
  // 1, 2.5 and 5 times each power of ten, from 10 microseconds to 10 seconds.
  static std::vector<double> LatencyBounds();

  // `bounds` are the inclusive upper ends of the buckets: finite, and rising.
  Histogram(std::string_view name, std::string_view help,
            const Labels& labels = {},
            const std::vector<double>& bounds = LatencyBounds());

  // Throws std::invalid_argument for NaN, which would spoil the sum for good.
  void Observe(double value) const;
  // In seconds.
  void Observe(std::chrono::duration<double> time) const {
    Observe(time.count());
  }

 private:
  std::span<const double> bounds_;
  // The first bucket's cell. The other buckets follow it, and then the sum.
  uint32_t first_cell_;
};

// Returns every counter, gauge and histogram in Prometheus's text format.
std::string ToText();

}  // namespace pinwheel::metrics

#endif  // PINWHEEL_LOOP_METRICS_METRICS_H_
