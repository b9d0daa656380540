// One machine of a simulation, with an address and a process of its own.
//
//   SimulatedHost& server = sim.AddHost("server");
//   Runtime runtime = server.NewRuntime();
//   ...
//   server.Kill();

#ifndef PINWHEEL_TESTING_HOST_H_
#define PINWHEEL_TESTING_HOST_H_

#include <cstdint>
#include <list>
#include <string>
#include <thread>
#include <vector>

#include "pinwheel/actors/loop_driver.h"
#include "pinwheel/actors/runtime.h"
#include "pinwheel/loop/event_loop.h"
#include "pinwheel/testing/internal/network_model.h"
#include "pinwheel/testing/internal/paced_loop.h"
#include "pinwheel/testing/internal/platform.h"

namespace pinwheel {

class SimulatedHost final : LoopDriver {
 public:
  static constexpr int kDefaultLoops = 4;

  // See Simulation::AddHost.
  SimulatedHost(internal::sim::NetworkModel& network, std::string name);
  SimulatedHost(const SimulatedHost&) = delete;
  SimulatedHost& operator=(const SimulatedHost&) = delete;

  const std::string& name() const { return network_.name(index_); }
  // "10.0.0.1" for the first host, and so on. Each has its own loopback too.
  const std::string& ip() const { return network_.ip(index_); }
  // "10.0.0.1:80".
  std::string Address(uint16_t port) const;
  Platform& platform() { return platform_; }

  // The runtime must be destroyed before the simulation is.
  Runtime NewRuntime(const RuntimeOptions& options = {}) {
    return Runtime(Configure(options));
  }
  // Returns `options`, changed so that a Runtime built with them runs on this
  // host.
  RuntimeOptions Configure(RuntimeOptions options = {});
  // Returns a new loop with no Runtime, which the simulation owns and keeps
  // alive.
  EventLoop& NewLoop();

  // Ends the process as SIGKILL would. Its sockets close, and its loops run
  // nothing more except OnStop and destructors. The host can then start a new
  // runtime. To simulate a power failure, in which peers are not told, isolate
  // the host first.
  void Kill();
  // Freezes its loops as SIGSTOP would, while time and the network go on.
  void Pause(Duration duration);

 private:
  friend class SimulatedNetwork;
  friend class Simulation;

  void Start(EventLoop& loop, int index) override;
  bool RunUntil(absl::FunctionRef<bool()> done, Duration limit) override;
  void Join(EventLoop& loop) override;
  void BeforeOutsideSend() override;

  void AddToScheduler(EventLoop& loop, const std::string& label);
  void CloseLoops();
  void ListLeftovers(std::vector<std::string>& lines);

  internal::sim::NetworkModel& network_;
  const int index_;
  const std::thread::id thread_ = std::this_thread::get_id();
  internal::sim::SimulatedPlatform platform_;
  std::list<EventLoop> bare_loops_;
  std::list<internal::sim::PacedLoop> loops_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_TESTING_HOST_H_
