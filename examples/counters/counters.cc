#include "pinwheel/examples/counters/counters.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "pinwheel/loop/sleep.h"
#include "pinwheel/net/cluster/durable_actor.h"

namespace counters {
namespace {

using pinwheel::Task;
using pinwheel::TimePoint;

class CounterActor : public pinwheel::DurableActor<Counter, Ledger> {
 public:
  using DurableActor::DurableActor;

  Task<absl::StatusOr<Increment::Reply>> On(Increment increment) {
    Ledger next = state();
    next.add_ids(increment.id());
    co_await pinwheel::OrReturn(co_await Save(std::move(next)));
    Increment::Reply reply;
    reply.set_total(state().ids_size());
    co_return reply;
  }

  Read::Reply On(const Read& read) const {
    Read::Reply reply;
    reply.set_total(state().ids_size());
    if (read.with_ids()) *reply.mutable_ids() = state().ids();
    return reply;
  }
};

template <typename Reply>
absl::StatusOr<uint64_t> TotalOf(const absl::StatusOr<Reply>& reply) {
  if (!reply.ok()) return reply.status();
  return reply->total();
}

}  // namespace

Counters Host(const pinwheel::Cluster& cluster,
              const pinwheel::KeyedOptions& options) {
  return cluster.Host<CounterActor>(kKind, options).value();
}

Counters Use(const pinwheel::Cluster& cluster) {
  return cluster.Use<Counter>(kKind).value();
}

class Load::Clients : public pinwheel::Actor<> {
 public:
  Clients(Load* load, Counters counters) : load_(*load), counters_(counters) {}

  void OnStart() {
    for (int i = 0; i < load_.options_.clients; ++i) {
      Start([this, i] { return Run(i); });
    }
  }

 private:
  Task<> Run(int client) {
    const LoadOptions& options = load_.options_;
    for (int turn = client;; turn += options.clients) {
      const auto counter = counters_[Key(turn % options.keys)];
      const bool reads =
          static_cast<int>(loop().Random() % 100) < options.read_percent;
      const uint64_t id = Begin(counter.key(), reads);
      if (id == 0) co_return;
      Increment increment;
      increment.set_id(id);
      const absl::StatusOr<uint64_t> total =
          reads ? TotalOf(co_await counter.Ask(Read(), options.timeout))
                : TotalOf(co_await counter.Ask(increment, options.timeout));
      End(id, total);
      // An increment that failed may have been applied, so it is not repeated.
      if (!total.ok()) co_await pinwheel::Sleep(std::chrono::milliseconds(100));
      if (options.pause.count() > 0) co_await pinwheel::Sleep(options.pause);
    }
  }

  // Gives the operation's number, or zero if the load has finished.
  uint64_t Begin(const std::string& key, bool reads) {
    const std::lock_guard lock(load_.mutex_);
    if (load_.finished_) return 0;
    const uint64_t id = load_.history_.size() + 1;
    load_.history_.push_back({.key = key,
                              .id = reads ? 0 : id,
                              .began = loop().RefreshNow(),
                              .ended = TimePoint::max()});
    return id;
  }

  void End(uint64_t id, const absl::StatusOr<uint64_t>& total) {
    const std::lock_guard lock(load_.mutex_);
    Operation& operation = load_.history_[id - 1];
    operation.ended = loop().RefreshNow();
    operation.total = total;
    if (!total.ok() || operation.id == 0) return;
    ++load_.acknowledged_;
    TimePoint& served = load_.served_[operation.key];
    served = std::max(served, operation.began);
  }

  Load& load_;
  const Counters counters_;
};

pinwheel::AnyRef Load::StartClients(pinwheel::Runtime& runtime,
                                    Counters counters) {
  return runtime.Spawn<Clients>(this, counters);
}

bool Load::ServedSince(TimePoint time) const {
  const std::lock_guard lock(mutex_);
  return options_.keys == std::ranges::count_if(served_, [&](const auto& key) {
           return key.second > time;
         });
}

size_t Load::acknowledged() const {
  const std::lock_guard lock(mutex_);
  return acknowledged_;
}

void Load::Finish() {
  const std::lock_guard lock(mutex_);
  finished_ = true;
}

History Load::history() const {
  const std::lock_guard lock(mutex_);
  return history_;
}

absl::Status Load::Audit(Counters counters) const {
  // What ends after this counts as unknown, which a later ledger may hold.
  const History recorded = history();
  Ledgers ledgers;
  Read read;
  read.set_with_ids(true);
  for (int key = 0; key < options_.keys; ++key) {
    const auto ledger = counters[Key(key)].BlockingAsk(read, options_.timeout);
    if (!ledger.ok()) return ledger.status();
    ledgers[Key(key)] = {ledger->ids().begin(), ledger->ids().end()};
  }
  return Verify(recorded, ledgers);
}

}  // namespace counters
