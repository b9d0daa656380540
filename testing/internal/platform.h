// The implementation of Platform (loop/platform.h) for one simulated host.

#ifndef PINWHEEL_TESTING_INTERNAL_PLATFORM_H_
#define PINWHEEL_TESTING_INTERNAL_PLATFORM_H_

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "pinwheel/loop/platform.h"
#include "pinwheel/testing/internal/network_model.h"

namespace pinwheel::internal::sim {

// Poll ignores its timeout and never blocks, because the scheduler advances
// time.
class SimulatedSelector final : public Selector {
 public:
  SimulatedSelector(NetworkModel& network, int host)
      : network_(network), host_(host) {}
  ~SimulatedSelector() override;

  bool HasEvents();

  int Add(int fd, unsigned interest, uint64_t attachment) override;
  int Modify(int fd, unsigned interest, uint64_t attachment) override;
  void Remove(int fd) override;
  std::span<const Event> Poll(Duration timeout) override;
  void Wake() override {}

 private:
  Event EventOf(int fd);

  NetworkModel& network_;
  const int host_;
  std::map<int, Event> interests_;
  std::set<int> maybe_ready_;
  std::vector<Event> events_;
};

class SimulatedPlatform final : public Platform {
 public:
  SimulatedPlatform(NetworkModel& network, int host)
      : network_(network), host_(host) {}

  // Closes every socket as the kernel does for a process that has died, and
  // refuses new ones until the next process starts.
  void EndProcess();
  void StartProcess() { dead_ = false; }

  TimePoint Now() override { return network_.scheduler().now(); }
  uint64_t RandomSeed() override { return network_.rng().Bits(); }
  std::unique_ptr<Selector> NewSelector() override;
  bool TakeBlockingJob(absl::AnyInvocable<void()>& job, bool in_order) override;

  int Socket(int family, int type) override;
  int Bind(int fd, const SocketAddress& address) override;
  int Listen(int fd, int backlog) override;
  int Accept(int fd) override;
  int Connect(int fd, const SocketAddress& address) override;
  ssize_t Read(int fd, std::span<char> buffer) override;
  ssize_t Write(int fd, std::span<const iovec> pieces) override;
  int Shutdown(int fd, int how) override;
  int Close(int fd) override;
  int SetOption(int fd, int level, int name, const void* value,
                socklen_t size) override;
  int TakeError(int fd) override;
  int UnacknowledgedBytes(int fd) override;
  SocketAddress LocalAddress(int fd) override;
  SocketAddress PeerAddress(int fd) override;

 private:
  template <typename Method, typename... Args>
  auto Call(int fd, Method method, Args... args);

  NetworkModel& network_;
  const int host_;
  TimePoint last_ordered_job_;
  bool dead_ = false;
};

}  // namespace pinwheel::internal::sim

#endif  // PINWHEEL_TESTING_INTERNAL_PLATFORM_H_
