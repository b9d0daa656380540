// What a loop's actors are doing, for reports. Run these on the loop:
//
//   auto listed = Submit(runtime.loop(0), [] { return ListActors(); });
//   ActorPage page = *listed.get();

#ifndef PINWHEEL_ACTORS_INSPECT_H_
#define PINWHEEL_ACTORS_INSPECT_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "pinwheel/actors/ref.h"
#include "pinwheel/loop/clock.h"
#include "pinwheel/loop/event_loop.h"

namespace pinwheel {

// A suspended handler or task.
struct WaitInfo {
  std::string_view cause;  // The message type or the hook that began it.
  std::string_view what;
  AnyRef whom;  // The actor that can end the wait, if any.
  Duration elapsed;
  bool blocks_mail;
};

// Its string views are never freed.
struct ActorInfo {
  static constexpr size_t kMaxWaits = 8;

  AnyRef ref;
  AnyRef parent;
  std::string name;
  std::string_view type;
  // "dormant" (before a supervised start), "starting", "running", "draining" or
  // "stopping".
  std::string_view state;
  uint32_t slot;  // Its place in its loop's table, as ListActors counts them.
  uint32_t backlog;
  uint32_t restarts;
  uint32_t children;
  // The suspended handler, if any, and then the oldest tasks.
  std::vector<WaitInfo> waits;
};

struct ActorPage {
  std::vector<ActorInfo> actors;
  uint32_t next;  // Where the next page begins, or zero after the last.
};

// A loop's table has no more slots than this.
inline constexpr uint32_t kMaxActorsPerLoop = internal::ActorId::kMaxSlots;

// Looks at `count` slots of this loop's table, some of which may be empty.
ActorPage ListActors(uint32_t from = 0, uint32_t count = 1000);

struct FailureInfo {
  AnyRef ref;
  std::string actor;       // As AnyRef::ToString.
  std::string_view cause;  // The message type or the hook.
  absl::Status error;
  TimePoint time;
};

inline constexpr size_t kRememberedFailures = 1024;

// This loop's latest failures, the oldest first.
std::vector<FailureInfo> RecentFailures();

// "Worker <0.3>, in Job, awaits a reply from Store <1.2> for 2s".
std::string ToString(const ActorInfo& actor);

// Any thread. What a loop is running: "Worker <0.3>, in Job", or "a task".
std::string DescribeActivity(EventLoop& loop);

// Any thread. As AnyRef::ToString, for what AnyRef::id gave.
std::string DescribeActor(uint64_t id);

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_INSPECT_H_
