#include "pinwheel/net/admin/prometheus.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "pinwheel/loop/metrics/metrics.h"
#include "pinwheel/loop/metrics/text_format.h"

namespace pinwheel {
namespace {

// A counter if its name ends in _total, and otherwise a gauge.
struct Reading {
  std::string_view name;
  std::string_view help;
  uint64_t value;
  double per_unit = 1;
};

std::vector<Reading> Read(const Runtime& runtime, int number) {
  constexpr double kPerSecond = 1e9;
  const LoopStats& loop = runtime.loop(number).stats();
  const ActorStats& actors = runtime.stats(number);
  const StallState stall = runtime.stall(number);
  const uint64_t closed = loop.connections_closed.get();
  const uint64_t opened = std::max(closed, loop.connections_opened.get());
  return {
      {"messages_total", "Messages taken from mailboxes.", actors.taken.get()},
      {"backlog_messages", "Messages waiting in mailboxes.", actors.backlog()},
      {"batches_total", "Batches of mail, and tasks, from other threads.",
       loop.batches.get()},
      {"actors", "Actors alive.", actors.actors.get()},
      {"failures_total", "Failures of actors.", actors.failures.get()},
      {"restarts_total", "Restarts of actors.", actors.restarts.get()},
      {"dead_letters_total", "Messages that were never handled.",
       actors.dead_letters.get()},
      {"dropped_messages_total", "Dead letters due to a mailbox's limit.",
       actors.dropped.get()},
      {"busy_seconds_total", "Time spent in iterations that have ended.",
       loop.busy_nanoseconds.get(), kPerSecond},
      {"iterations_total", "Iterations of the loop.", loop.iterations.get()},
      {"sleeps_total", "Times that the loop went to sleep.", loop.sleeps.get()},
      {"timers_fired_total", "Timers that have fired.",
       loop.timers_fired.get()},
      {"timer_lateness_seconds_total", "Time from their deadlines to then.",
       loop.timer_lateness_nanoseconds.get(), kPerSecond},
      {"stalls_total", "Iterations that passed the stall threshold.",
       stall.stalls},
      {"stalled", "1 while the loop is in such an iteration.",
       stall.report.empty() ? 0U : 1U},
      {"connections", "Open connections.", opened - closed},
      {"connections_opened_total", "Connections accepted or made.", opened},
      {"received_bytes_total", "Bytes read from connections.",
       loop.bytes_received.get()},
      {"sent_bytes_total", "Bytes written to connections.",
       loop.bytes_sent.get()},
  };
}

}  // namespace

std::string PrometheusText(const Runtime& runtime) {
  std::vector<std::vector<Reading>> loops(runtime.loop_count());
  for (int loop = 0; loop < runtime.loop_count(); ++loop) {
    loops[loop] = Read(runtime, loop);
  }

  std::string text;
  for (size_t metric = 0; metric < loops[0].size(); ++metric) {
    const std::string name = "pinwheel_" + std::string(loops[0][metric].name);
    metrics::AppendHeading(text, name,
                           name.ends_with("_total") ? "counter" : "gauge",
                           loops[0][metric].help);
    for (size_t loop = 0; loop < loops.size(); ++loop) {
      const Reading& reading = loops[loop][metric];
      metrics::AppendSample(text, name,
                            metrics::FormatLabel("loop", std::to_string(loop)),
                            reading.value / reading.per_unit);
    }
  }
  return text + metrics::ToText();
}

}  // namespace pinwheel
