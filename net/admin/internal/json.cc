#include "pinwheel/net/admin/internal/json.h"

#include <chrono>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"

namespace pinwheel::internal {
namespace {

using Json = nlohmann::ordered_json;

double Seconds(Duration time) {
  return std::chrono::duration<double>(time).count();
}

// An id is sent as a string, because a JavaScript number cannot hold 64 bits.
Json Id(AnyRef ref) { return ref ? Json(absl::StrCat(ref.id())) : Json(); }

// A name may contain any bytes, so invalid UTF-8 is replaced instead of causing
// an exception.
std::string Dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json ToJson(const ActorInfo& actor) {
  Json awaits = Json::array();
  for (const WaitInfo& wait : actor.waits) {
    awaits.push_back({{"in", wait.cause},
                      {"what", wait.what},
                      {"whom", wait.whom ? Json(wait.whom.ToString()) : Json()},
                      {"whom_id", Id(wait.whom)},
                      {"seconds", Seconds(wait.elapsed)},
                      {"blocks_mail", wait.blocks_mail}});
  }
  return {{"id", Id(actor.ref)},        {"name", actor.name},
          {"type", actor.type},         {"loop", actor.ref.loop()},
          {"parent", Id(actor.parent)}, {"children", actor.children},
          {"state", actor.state},       {"backlog", actor.backlog},
          {"restarts", actor.restarts}, {"awaits", awaits}};
}

}  // namespace

std::string LoopsJson(const Runtime& runtime) {
  const Duration now = runtime.loop(0).platform().Now().time_since_epoch();
  Json loops = Json::array();
  for (int number = 0; number < runtime.loop_count(); ++number) {
    const LoopStats& loop = runtime.loop(number).stats();
    const ActorStats& actors = runtime.stats(number);
    Duration busy(loop.busy_nanoseconds.get());
    const Duration since(loop.busy_since_nanoseconds.get());
    if (since != Duration::zero() && since < now) busy += now - since;
    const std::string stall = runtime.stall(number).report;
    loops.push_back({{"busy_seconds", Seconds(busy)},
                     {"messages", actors.taken.get()},
                     {"backlog", actors.backlog()},
                     {"actors", actors.actors.get()},
                     {"stall", stall.empty() ? Json() : Json(stall)}});
  }
  return Dump({{"clock_seconds", Seconds(now)}, {"loops", loops}});
}

std::string ActorsJson(const Inventory<ActorInfo>& inventory) {
  Json actors = Json::array();
  for (const ActorInfo& actor : inventory.found)
    actors.push_back(ToJson(actor));
  Json next;
  if (inventory.next)
    next = absl::StrCat(inventory.next->loop, ".", inventory.next->slot);
  return Dump({{"actors", actors},
               {"next", next},
               {"unresponsive_loops", inventory.unresponsive_loops}});
}

std::string FailuresJson(const Inventory<FailureInfo>& inventory,
                         TimePoint now) {
  Json failures = Json::array();
  for (const FailureInfo& failure : inventory.found) {
    failures.push_back({{"id", Id(failure.ref)},
                        {"actor", failure.actor},
                        {"in", failure.cause},
                        {"error", failure.error.ToString()},
                        {"seconds_ago", Seconds(now - failure.time)}});
  }
  return Dump({{"failures", failures},
               {"unresponsive_loops", inventory.unresponsive_loops}});
}

}  // namespace pinwheel::internal
