// A tree of actors that start slowly, work, crash and drain as they are told,
// and that check the rules of supervision at each event of their lives.

#ifndef PINWHEEL_TESTS_TESTING_SCENARIOS_TREE_H_
#define PINWHEEL_TESTS_TESTING_SCENARIOS_TREE_H_

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "pinwheel/tests/testing/scenarios/support.h"

namespace pinwheel::scenario {

enum class Ending : uint8_t {
  kThrow,
  kThrowLater,
  kReturnError,
  kFailInTask,
  kFailAndFailToStart,
  kStop,  // The only one that is no failure.
};

struct Work {
  Ledger::Token token;
  int serial;
  Duration time;
};
struct End {
  Ledger::Token token;
  Ending how;
};
struct Worker : Protocol<Work, End> {};

// One place in the tree, and what has happened there.
struct Node {
  Node* parent = nullptr;
  std::vector<Node*> children;
  SpawnOptions options;
  Supervision supervision;
  Duration start_time{};
  Duration drain_time{};
  int starts_to_fail = 0;

  Ref<Worker> ref;
  std::vector<TimePoint> births;
  int last_serial = 0;
  // Since the parent last started.
  int lives = 0;
  bool dismissed = false;  // The test has stopped or drained it.
  // Of the latest instance.
  bool alive = false;
  bool starting = false;
  bool ends_itself = false;
  bool drained = false;
  absl::Status reason;
};

class Tree {
 public:
  explicit Tree(Simulation& simulation) : sim(simulation) {}

  // A permanent child, on any loop. Null stands for the runtime.
  Node& Add(Node* parent);
  // Adds nodes in any shape, with any policies below the top level.
  void Grow(int count);
  // Starts the runtime and the top-level nodes.
  void Plant(const Supervision& supervision = {.max_restarts = 1000});

  void SendWork(Node& node);
  void SendEnd(Node& node, Ending how);
  // Sends work, and a share of endings and stop requests, to any nodes.
  void Shake(int times);

  // Waits for the run, checks that nothing is left, and gives its result.
  absl::Status Finish();

  Simulation& sim;
  Ledger ledger;
  std::deque<Node> nodes;
  std::vector<Node*> top;
  // "+a" when node a is built, and "-a" when it stops.
  std::string events;
  std::optional<Runtime> runtime;

 private:
  int serial_ = 0;
};

}  // namespace pinwheel::scenario

#endif  // PINWHEEL_TESTS_TESTING_SCENARIOS_TREE_H_
