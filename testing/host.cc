#include "pinwheel/testing/host.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "pinwheel/loop/log.h"

namespace pinwheel {

using internal::sim::PacedLoop;

SimulatedHost::SimulatedHost(internal::sim::NetworkModel& network,
                             std::string name)
    : network_(network),
      index_(network.AddHost(std::move(name))),
      platform_(network, index_) {}

std::string SimulatedHost::Address(uint16_t port) const {
  return absl::StrCat(ip(), ":", port);
}

RuntimeOptions SimulatedHost::Configure(RuntimeOptions options) {
  if (options.loops == 0) options.loops = kDefaultLoops;
  options.loop.platform = &platform_;
  options.driver = this;
  return options;
}

void SimulatedHost::Start(EventLoop& loop, int index) {
  AddToScheduler(loop, absl::StrCat("loop ", index));
}

bool SimulatedHost::RunUntil(absl::FunctionRef<bool()> done, Duration limit) {
  if (network_.scheduler().RunUntil(done, Later(platform_.Now(), limit))) {
    return true;
  }
  if (limit == kForever) ADD_FAILURE() << "this wait would never end";
  return false;
}

void SimulatedHost::Join(EventLoop& loop) {
  loops_.remove_if(
      [&](const PacedLoop& paced) { return &paced.loop() == &loop; });
}

void SimulatedHost::BeforeOutsideSend() {
  if (std::this_thread::get_id() != thread_) return;
  if (!network_.scheduler().stepping()) network_.scheduler().RunBriefly();
}

EventLoop& SimulatedHost::NewLoop() {
  const std::string label = absl::StrCat("bare loop ", bare_loops_.size());
  EventLoop& loop =
      bare_loops_.emplace_back(LoopOptions{.platform = &platform_});
  loop.KeepAlive(true);
  AddToScheduler(loop, label);
  return loop;
}

void SimulatedHost::AddToScheduler(EventLoop& loop, const std::string& label) {
  loops_.emplace_back(network_.scheduler(), loop,
                      absl::StrCat(name(), "/", label));
}

void SimulatedHost::Kill() {
  if (EventLoop::Current() != nullptr) {
    FatalError(
        "a host cannot be killed from a loop; use Simulation::After for that");
  }
  network_.Record(index_, "killed");
  platform_.EndProcess();
  CloseLoops();
  platform_.StartProcess();
}

void SimulatedHost::CloseLoops() {
  for (PacedLoop& loop : loops_) loop.Close();
}

void SimulatedHost::Pause(Duration duration) {
  network_.Record(index_, "paused for " + ToString(duration));
  for (PacedLoop& loop : loops_) {
    loop.PauseUntil(Later(platform_.Now(), duration));
  }
}

void SimulatedHost::ListLeftovers(std::vector<std::string>& lines) {
  for (PacedLoop& loop : loops_) loop.ListLeftovers(lines);
  for (const internal::sim::TcpSocket* socket : network_.OpenSockets(index_)) {
    lines.push_back(absl::StrCat(name(), ": ", socket->Describe()));
  }
}

}  // namespace pinwheel
