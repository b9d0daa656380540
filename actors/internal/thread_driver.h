// Runs each loop on a named thread of its own.

#ifndef PINWHEEL_ACTORS_INTERNAL_THREAD_DRIVER_H_
#define PINWHEEL_ACTORS_INTERNAL_THREAD_DRIVER_H_

#include <map>
#include <thread>
#include <vector>

#include "pinwheel/actors/loop_driver.h"

namespace pinwheel::internal {

class ThreadDriver final : public LoopDriver {
 public:
  explicit ThreadDriver(bool pin_threads);

  // Makes every RunUntil look again. It is safe in a signal handler.
  static void Notify();

  void Start(EventLoop& loop, int index) override;
  bool RunUntil(absl::FunctionRef<bool()> done, Duration limit) override;
  void Join(EventLoop& loop) override;

  // Detaches the threads that have not been joined.
  void Detach();

 private:
  std::vector<int> cpus_;  // Empty unless threads are pinned.
  std::map<EventLoop*, std::thread> threads_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_THREAD_DRIVER_H_
