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
#include <memory>
#include <string>
#include <vector>

#include "pinwheel/loop/event_loop.h"
#include "pinwheel/testing/internal/fabric.h"
#include "pinwheel/testing/internal/paced_loop.h"
#include "pinwheel/testing/internal/platform.h"

namespace pinwheel {

class SimulatedHost final {
 public:
  // See Simulation::AddHost.
  SimulatedHost(internal::sim::Fabric& fabric, std::string name);
  SimulatedHost(const SimulatedHost&) = delete;
  SimulatedHost& operator=(const SimulatedHost&) = delete;

  const std::string& name() const { return fabric_.name(index_); }
  // "10.0.0.1" for the first host, and so on. Each has its own loopback too.
  const std::string& ip() const { return fabric_.ip(index_); }
  // "10.0.0.1:80".
  std::string Address(uint16_t port) const;
  Platform& platform() { return platform_; }

  // A bare loop, which the simulation owns and keeps alive.
  EventLoop& NewLoop();

  // Ends the process as SIGKILL would. Its sockets close, and its loops run
  // nothing more; only destructors do. The host can then start a new runtime.
  // To lose the power instead, isolate the host first.
  void Kill();
  // Freezes its loops as SIGSTOP would, while time and the network go on.
  void Pause(Duration duration);

 private:
  friend class SimulatedNetwork;
  friend class Simulation;

  void Adopt(EventLoop& loop, const std::string& label);
  void CloseLoops();
  void ListLeftovers(std::vector<std::string>& lines);

  internal::sim::Fabric& fabric_;
  const int index_;
  internal::sim::SimulatedPlatform platform_;
  std::list<EventLoop> bare_loops_;
  std::list<internal::sim::PacedLoop> loops_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_TESTING_HOST_H_
