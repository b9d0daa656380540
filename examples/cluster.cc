// Durable counters on three processes, which outlive the loss of one.
//
// With no flags it starts etcd and the three nodes on loopback, applies load,
// kills a node, and checks every answer that it was given. With --etcd it is
// one such node. The actor is in counters/counters.cc.

#include "pinwheel/net/cluster/cluster.h"

#include <chrono>
#include <csignal>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <iostream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "pinwheel/examples/counters/counters.h"
#include "pinwheel/examples/counters/processes.h"
#include "pinwheel/net/cluster/etcd_store.h"

ABSL_FLAG(std::string, etcd, "", "Be one node, and use these etcd endpoints");
ABSL_FLAG(std::string, listen, "127.0.0.1:0", "The address of that node");
ABSL_FLAG(std::string, advertise, "", "Where others reach it, if elsewhere");
ABSL_FLAG(absl::Duration, lease, absl::Seconds(3), "Each node's lease");
ABSL_FLAG(int, keys, 64, "How many counters the load uses, with a client each");

namespace {

using namespace std::chrono_literals;
using counters::Load;
using pinwheel::Cluster;
using pinwheel::TimePoint;

volatile std::sig_atomic_t interrupted = 0;

TimePoint Now() { return std::chrono::steady_clock::now(); }

double Seconds(pinwheel::Duration time) {
  return std::chrono::duration<double>(time).count();
}

void WaitFor(const std::string& what, absl::FunctionRef<bool()> condition) {
  const TimePoint deadline =
      Now() + 2min + absl::ToChronoNanoseconds(absl::GetFlag(FLAGS_lease));
  while (!condition()) {
    if (interrupted != 0) throw std::runtime_error("interrupted");
    if (Now() > deadline)
      throw std::runtime_error("gave up waiting for " + what);
    std::this_thread::sleep_for(10ms);
  }
}

Cluster Join(pinwheel::Runtime& runtime, const pinwheel::Node& node,
             const std::string& etcd) {
  const auto lease = absl::ToChronoNanoseconds(absl::GetFlag(FLAGS_lease));
  return Cluster::Join(runtime, node,
                       {.store = pinwheel::EtcdStore({.endpoints = {etcd}}),
                        .lease = lease})
      .value();
}

absl::Status RunNode() {
  pinwheel::Runtime runtime({.loops = 1});
  const auto node = pinwheel::Node::Start(
      runtime, {.listen = absl::GetFlag(FLAGS_listen),
                .advertise = absl::GetFlag(FLAGS_advertise)});
  if (!node.ok()) return node.status();
  counters::Host(Join(runtime, *node, absl::GetFlag(FLAGS_etcd)));
  runtime.ShutdownOnSignals();
  std::cout << "listening on " << node->address() << '\n' << std::flush;
  return runtime.Wait();
}

// How many keys each node owns.
std::map<std::string, int> Owners(const Cluster& cluster, int keys) {
  std::map<std::string, int> owners;
  for (int key = 0; key < keys; ++key) {
    ++owners[cluster.OwnerOf(counters::kKind, Load::Key(key))];
  }
  return owners;
}

void PrintOwners(const Cluster& cluster, int keys) {
  for (const auto& [address, count] : Owners(cluster, keys)) {
    absl::PrintF("  %s owns %d counters\n", address, count);
  }
}

absl::Status RunDemonstration() {
  for (const int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int /*signal*/) { interrupted = 1; });
  }
  const int keys = absl::GetFlag(FLAGS_keys);
  if (keys < 1) return absl::InvalidArgumentError("--keys must be positive");
  const counters::LocalEtcd etcd;
  absl::PrintF("etcd is at %s\n", etcd.endpoints());
  Load load({.keys = keys, .clients = keys});
  std::map<std::string, std::unique_ptr<counters::Process>> nodes;

  // This process is a fourth node, which hosts nothing.
  pinwheel::Runtime runtime({.loops = 1});
  const Cluster cluster =
      Join(runtime, pinwheel::Node::Start(runtime).value(), etcd.endpoints());
  for (int i = 0; i < 3; ++i) {
    auto node = std::make_unique<counters::Process>(std::vector<std::string>{
        std::filesystem::read_symlink("/proc/self/exe"),
        "--etcd=" + etcd.endpoints(),
        "--lease=" + absl::FormatDuration(absl::GetFlag(FLAGS_lease))});
    const std::string line = node->ReadLine();
    nodes[line.substr(line.rfind(' ') + 1)] = std::move(node);
  }
  const counters::Counters counters = counters::Use(cluster);
  load.StartClients(runtime, counters);
  const auto run_for = [&](pinwheel::Duration time) {
    const TimePoint end = Now() + time;
    WaitFor("the load", [&] { return load.ServedSince(end); });
  };

  run_for(500ms);
  const TimePoint start = Now();
  const size_t before = load.acknowledged();
  run_for(2s);
  absl::PrintF("%.0f durable increments a second, over %d counters\n",
               (load.acknowledged() - before) / Seconds(Now() - start), keys);
  PrintOwners(cluster, keys);

  std::string victim;
  WaitFor("an owner", [&] {
    victim = cluster.OwnerOf(counters::kKind, Load::Key(0));
    return !victim.empty();
  });
  absl::PrintF("killing %s, whose lease is %s\n", victim,
               absl::FormatDuration(absl::GetFlag(FLAGS_lease)));
  const TimePoint killed = Now();
  nodes.erase(victim);
  run_for(0s);
  run_for(500ms);
  load.Finish();
  absl::PrintF("taken over: the longest wait of any counter was %.2f s\n",
               Seconds(counters::LongestOutage(load.history(), killed)));
  PrintOwners(cluster, keys);

  absl::Status audit = load.Audit(counters);
  if (!audit.ok()) return audit;
  absl::PrintF(
      "verified: none of %d acknowledged increments was lost or "
      "applied twice\n",
      load.acknowledged());
  return audit;
}

}  // namespace

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    const absl::Status result =
        absl::GetFlag(FLAGS_etcd).empty() ? RunDemonstration() : RunNode();
    if (result.ok()) return 0;
    std::cerr << result.message() << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}
