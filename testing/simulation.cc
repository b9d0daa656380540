#include "pinwheel/testing/simulation.h"

#include <stdexcept>
#include <utility>

#include "absl/strings/str_join.h"
#include "gtest/gtest.h"

namespace pinwheel {

Simulation::Simulation(uint64_t seed, const SimulationOptions& options)
    : seed_(seed), scheduler_(seed, options) {
  if (options.max_stall < Duration::zero() ||
      options.step_time < Duration::zero()) {
    throw std::invalid_argument(
        "SimulationOptions::max_stall and step_time must not be negative");
  }
  network_model_.SetOptions(options.network);
  AddHost("host");
  internal::SetUnlimitedLogSink([this](Severity, std::string_view text) {
    Note("log: " + log_.emplace_back(text));
  });
}

Simulation::~Simulation() {
  // All loops are closed before any host is destroyed, because objects on one
  // host's loops may refer to another host.
  for (SimulatedHost& host : hosts_) host.CloseLoops();
  scheduler_.DropActions();
  SetLogSink(nullptr);
}

SimulatedHost& Simulation::AddHost(std::string name) {
  return hosts_.emplace_back(network_model_, std::move(name));
}

void Simulation::AdvanceTime(Duration duration) {
  scheduler_.RunUntil([] { return false; }, Later(Now(), duration));
}

bool Simulation::RunUntil(absl::FunctionRef<bool()> done, Duration limit) {
  return scheduler_.RunUntil(done, Later(Now(), limit));
}

void Simulation::After(Duration delay, absl::AnyInvocable<void()> action) {
  scheduler_.Schedule(Later(Now(), delay), std::move(action));
}

uint64_t Simulation::Random(uint64_t bound) {
  if (bound == 0) throw std::invalid_argument("no number is below zero");
  return scheduler_.rng().Below(bound);
}

std::string Simulation::History() const {
  return absl::StrJoin(history_lines(), "");
}

std::vector<std::string> Simulation::Leftovers() {
  std::vector<std::string> lines;
  for (SimulatedHost& host : hosts_) host.ListLeftovers(lines);
  return lines;
}

void Simulation::ExpectNothingLeft() {
  RunUntilIdle();
  if (const std::vector<std::string> lines = Leftovers(); !lines.empty()) {
    ADD_FAILURE() << "left over:\n  " << absl::StrJoin(lines, "\n  ");
  }
}

}  // namespace pinwheel
