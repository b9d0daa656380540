#include "pinwheel/loop/metrics/metrics.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <mutex>
#include <set>
#include <stdexcept>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "pinwheel/loop/metrics/internal/cells.h"
#include "pinwheel/loop/metrics/text_format.h"

namespace pinwheel::metrics {
namespace {

static_assert(kMaxValues <= internal::kMaxCells);

constexpr std::string_view kCounter = "counter";
constexpr std::string_view kGauge = "gauge";
constexpr std::string_view kHistogram = "histogram";

// What all series with the same metric name have in common.
struct Family {
  std::string name;
  std::string_view type;
  std::string help;
  std::vector<double> bounds;

  size_t cells_per_series() const {
    return type == kHistogram ? bounds.size() + 2 : 1;
  }
};

struct Series {
  const Family* family = nullptr;
  uint32_t first_cell = 0;
  std::atomic<double> gauge = 0;
};

[[noreturn]] void ThrowInvalid(std::string_view name,
                               const std::string& cause) {
  throw std::invalid_argument(
      absl::StrCat("metric \"", std::string(name), "\": ", cause));
}

bool IsName(std::string_view name) {
  return !name.empty() && !absl::ascii_isdigit(name[0]) &&
         std::ranges::all_of(
             name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

void Validate(const Family& family) {
  if (!IsName(family.name)) {
    ThrowInvalid(family.name,
                 "a name is letters, digits and _, and begins with no digit");
  }
  if (family.name.starts_with("pinwheel_")) {
    ThrowInvalid(family.name,
                 "the prefix pinwheel_ is for the built-in metrics");
  }
  if (family.help.empty()) ThrowInvalid(family.name, "its help text is empty");
  const auto finite = [](double bound) { return std::isfinite(bound); };
  if (!std::ranges::all_of(family.bounds, finite) ||
      std::ranges::adjacent_find(family.bounds, std::greater_equal()) !=
          family.bounds.end()) {
    ThrowInvalid(family.name, "bounds must be finite, and rise");
  }
}

// Prometheus treats a label with an empty value as absent, so those are
// omitted.
std::string FormatLabels(std::string_view metric, const Labels& labels) {
  std::string text;
  size_t bytes = 0;
  for (const auto& [name, value] : labels) {
    if (!IsName(name) || name.starts_with("__") || name == "le") {
      ThrowInvalid(metric, absl::StrCat("\"", name, "\" cannot name a label"));
    }
    bytes += name.size() + value.size();
    if (bytes > kMaxLabelBytes) {
      ThrowInvalid(metric,
                   absl::StrCat("labels exceed ", kMaxLabelBytes, " bytes"));
    }
    if (value.empty()) continue;
    if (!text.empty()) text += ',';
    text += FormatLabel(name, value);
  }
  return text;
}

void AppendHistogram(std::string& text, const std::string& labels,
                     const Series& series) {
  const Family& family = *series.family;
  const std::string before_bound = labels.empty() ? "" : labels + ",";
  uint32_t cell = series.first_cell;
  double count = 0;
  const auto append_bucket = [&](double bound) {
    count += internal::SumOfCell(cell++);
    AppendSample(text, family.name + "_bucket",
                 before_bound + FormatLabel("le", FormatValue(bound)), count);
  };
  for (const double bound : family.bounds) append_bucket(bound);
  append_bucket(INFINITY);
  AppendSample(text, family.name + "_sum", labels, internal::SumOfCell(cell));
  AppendSample(text, family.name + "_count", labels, count);
}

// All series in the process. None is ever removed, so pointers to series and
// families stay valid without the lock.
class MetricTable {
 public:
  static MetricTable& Get() {
    static auto* const table = new MetricTable;
    return *table;
  }

  Series& Find(Family family, const Labels& labels) {
    Validate(family);
    Key key = {family.name, FormatLabels(family.name, labels)};
    const size_t cells = family.cells_per_series();

    const std::lock_guard lock(mutex_);
    if (!series_.contains(key) && cells > kMaxValues - cells_used_) {
      throw std::length_error(absl::StrCat("metric \"", family.name,
                                           "\": the process has its limit of ",
                                           kMaxValues, " values"));
    }
    const Family& known = RegisterFamily(std::move(family));
    const auto [entry, is_new] = series_.try_emplace(std::move(key));
    if (is_new) {
      entry->second.family = &known;
      entry->second.first_cell = cells_used_;
      cells_used_ += cells;
    }
    return entry->second;
  }

  std::string ToText() {
    std::vector<const std::pair<const Key, Series>*> all;
    {
      const std::lock_guard lock(mutex_);
      for (const auto& entry : series_) all.push_back(&entry);
    }
    std::string text;
    const Family* previous = nullptr;
    for (const auto* entry : all) {
      const auto& [name, labels] = entry->first;
      const Series& series = entry->second;
      const Family& family = *series.family;
      if (std::exchange(previous, &family) != &family) {
        AppendHeading(text, name, family.type, family.help);
      }
      if (family.type == kHistogram) {
        AppendHistogram(text, labels, series);
      } else {
        AppendSample(text, name, labels,
                     family.type == kGauge
                         ? series.gauge.load()
                         : internal::SumOfCell(series.first_cell));
      }
    }
    return text;
  }

 private:
  using Key = std::pair<std::string, std::string>;  // The name, and the labels.

  const Family& RegisterFamily(Family family) {
    const std::string name = family.name;
    if (const auto found = families_.find(name); found != families_.end()) {
      const Family& known = found->second;
      if (known.type != family.type) {
        ThrowInvalid(name, "it is already a " + std::string(known.type));
      }
      if (known.bounds != family.bounds) {
        ThrowInvalid(name, "it has other bounds");
      }
      return known;
    }
    std::vector<std::string> claims = {name};
    if (family.type == kHistogram) {
      claims = {name, name + "_bucket", name + "_sum", name + "_count"};
    }
    for (const std::string& claim : claims) {
      if (claimed_.contains(claim)) {
        ThrowInvalid(name, "another metric has " + claim);
      }
    }
    claimed_.insert(claims.begin(), claims.end());
    return families_[name] = std::move(family);
  }

  std::mutex mutex_;
  std::map<std::string, Family> families_;
  std::set<std::string> claimed_;
  std::map<Key, Series> series_;
  size_t cells_used_ = 0;
};

Series& Find(std::string_view name, std::string_view type,
             std::string_view help, const Labels& labels,
             const std::vector<double>& bounds = {}) {
  Family family = {std::string(name), type, std::string(help), bounds};
  if (type == kCounter && IsName(name) && !name.ends_with("_total")) {
    family.name += "_total";
  }
  return MetricTable::Get().Find(std::move(family), labels);
}

}  // namespace

Counter::Counter(std::string_view name, std::string_view help,
                 const Labels& labels)
    : cell_(Find(name, kCounter, help, labels).first_cell) {}

void Counter::Add(double amount) const {
  if (!(amount >= 0)) {
    throw std::invalid_argument(absl::StrCat("a counter cannot add ", amount));
  }
  internal::AddToCell(cell_, amount);
}

double Counter::value() const { return internal::SumOfCell(cell_); }

Gauge::Gauge(std::string_view name, std::string_view help, const Labels& labels)
    : value_(&Find(name, kGauge, help, labels).gauge) {}

std::vector<double> Histogram::LatencyBounds() {
  return {1e-5,  2.5e-5, 5e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01,
          0.025, 0.05,   0.1,  0.25, 0.5,    1,    2.5,  5,      10};
}

Histogram::Histogram(std::string_view name, std::string_view help,
                     const Labels& labels, const std::vector<double>& bounds) {
  const Series& series = Find(name, kHistogram, help, labels, bounds);
  bounds_ = series.family->bounds;
  first_cell_ = series.first_cell;
}

void Histogram::Observe(double value) const {
  if (std::isnan(value)) {
    throw std::invalid_argument("a histogram cannot observe NaN");
  }
  const auto bucket = std::ranges::lower_bound(bounds_, value);
  internal::AddToCell(first_cell_ + (bucket - bounds_.begin()), 1);
  internal::AddToCell(first_cell_ + bounds_.size() + 1, value);
}

std::string ToText() { return MetricTable::Get().ToText(); }

}  // namespace pinwheel::metrics
