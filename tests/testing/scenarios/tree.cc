#include "pinwheel/tests/testing/scenarios/tree.h"

#include <algorithm>
#include <span>
#include <stdexcept>

#include "pinwheel/loop/sleep.h"

namespace pinwheel::scenario {
namespace {

using namespace std::chrono_literals;

class NodeActor : public Actor<Worker> {
 public:
  NodeActor(Tree* tree, Node* node) : tree_(*tree), node_(*node) {
    Record("+");
    EXPECT_FALSE(node_.alive) << name() << " has two instances";
    EXPECT_TRUE(!node_.parent || node_.parent->alive) << name() << " is orphan";
    EXPECT_EQ(self().loop(), node_.options.loop);
    EXPECT_TRUE(node_.lives == 0 ||
                node_.options.restart != Restart::kTemporary)
        << name() << " is temporary, and was restarted";
    if (node_.lives == 0) CheckFirstStartOrder();
    ++node_.lives;
    node_.births.push_back(tree_.sim.Now());
    node_.alive = node_.starting = true;
    node_.ends_itself = node_.drained = false;
  }
  ~NodeActor() {
    EXPECT_EQ(EventLoop::Current(), home_);
    node_.alive = node_.starting = false;
  }

  Task<absl::Status> OnStart() {
    SetSupervision(node_.supervision);
    for (Node* child : node_.children) {
      child->lives = child->last_serial = 0;
      child->dismissed = false;
      child->ref = Supervise<NodeActor>(child->options, &tree_, child);
    }
    if (node_.start_time > 0s) co_await Sleep(node_.start_time);
    if (node_.starts_to_fail > 0) {
      --node_.starts_to_fail;
      node_.ends_itself = true;
      co_return absl::AbortedError("planned failure to start");
    }
    node_.starting = false;
    Every(1h, [this] { CheckTurn(); });
    co_return absl::OkStatus();
  }

  Task<> On(Work work) {
    CheckTurn();
    Ledger::Handle(work.token);
    EXPECT_GT(work.serial, std::exchange(node_.last_serial, work.serial));
    in_turn_ = true;
    if (work.time > 0s) co_await Sleep(work.time);
    in_turn_ = false;
  }

  Task<absl::Status> On(End end) {
    CheckTurn();
    Ledger::Handle(end.token);
    if (end.how == Ending::kThrowLater) co_await Sleep(1ms);
    node_.ends_itself = true;
    const absl::Status error = absl::AbortedError("planned failure");
    switch (end.how) {
      case Ending::kThrow:
      case Ending::kThrowLater:
        throw std::runtime_error("planned failure");
      case Ending::kFailAndFailToStart:
        ++node_.starts_to_fail;
        co_return error;
      case Ending::kReturnError:
        co_return error;
      case Ending::kFailInTask:
        Start([error]() -> Task<absl::Status> { co_return error; });
        break;
      case Ending::kStop:
        Stop();
    }
    co_return absl::OkStatus();
  }

  Task<> OnDrain() {
    EXPECT_FALSE(std::exchange(node_.drained, true)) << name();
    if (node_.drain_time > 0s) co_await Sleep(node_.drain_time);
  }

  void OnStop(const absl::Status& reason) {
    Record("-");
    node_.reason = reason;
    if (absl::IsCancelled(reason)) return;  // Its loop has closed under it.
    for (const Node* child : node_.children) {
      EXPECT_FALSE(child->alive) << name() << " stops before its child";
    }
    if (!node_.ends_itself && !node_.dismissed && reason.ok()) CheckStopOrder();
  }

 private:
  const std::string& name() const { return node_.options.name; }
  const std::vector<Node*>& siblings() const {
    return node_.parent != nullptr ? node_.parent->children : tree_.top;
  }

  void Record(const char* what) {
    tree_.events += what + name();
    tree_.sim.Note(what + name());
  }

  void CheckTurn() {
    EXPECT_EQ(EventLoop::Current(), home_);
    EXPECT_FALSE(in_turn_ || node_.starting || node_.ends_itself)
        << name() << " took mail when it could not";
  }

  void CheckFirstStartOrder() {
    for (const Node* elder : siblings()) {
      if (elder == &node_) return;
      if (elder->dismissed || elder->options.restart == Restart::kTemporary) {
        continue;
      }
      EXPECT_TRUE(elder->lives > 1 || (elder->lives == 1 && !elder->starting))
          << name() << " starts before " << elder->options.name;
    }
  }

  void CheckStopOrder() {
    if (node_.parent != nullptr && node_.parent->supervision.stop_together) {
      return;
    }
    const auto me = std::ranges::find(siblings(), &node_);
    for (const Node* younger : std::span(me + 1, siblings().end())) {
      EXPECT_FALSE(younger->alive)
          << name() << " stops before " << younger->options.name;
    }
  }

  Tree& tree_;
  Node& node_;
  EventLoop* const home_ = EventLoop::Current();
  bool in_turn_ = false;
};

}  // namespace

Node& Tree::Add(Node* parent) {
  const char name = static_cast<char>('a' + nodes.size());
  Node& node = nodes.emplace_back();
  node.parent = parent;
  node.options = {.name = {name}, .loop = AnyLoop(sim)};
  node.start_time = AMoment(sim);
  node.drain_time = AMoment(sim);
  (parent != nullptr ? parent->children : top).push_back(&node);
  return node;
}

void Tree::Grow(int count) {
  for (int i = 0; i < count; ++i) {
    Node& node = Add(nodes.empty() || OneIn(sim, 6)
                         ? nullptr
                         : &nodes[sim.Random((nodes.size() + 1) / 2)]);
    node.supervision = {
        .strategy = OneOf(sim, {Strategy::kOneForOne, Strategy::kOneForAll,
                                Strategy::kRestForOne}),
        .max_restarts = OneOf(sim, {0, 1, 100, 100}),
        .min_backoff = 1ms,
        .max_backoff = 20ms,
        .stop_together = OneIn(sim, 5)};
    if (node.parent == nullptr) continue;
    node.options.restart =
        OneOf(sim, {Restart::kPermanent, Restart::kPermanent,
                    Restart::kTransient, Restart::kTemporary});
  }
}

void Tree::Plant(const Supervision& supervision) {
  runtime.emplace(
      sim.host().Configure({.loops = kLoops,
                            .supervision = supervision,
                            .mailbox_limit = OneOf(sim, {1U, 1000U})}));
  for (Node* node : top) {
    node->ref = runtime->Supervise<NodeActor>(node->options, this, node);
  }
}

void Tree::SendWork(Node& node) {
  node.ref.Send(Work{ledger.Issue(), ++serial_, AMoment(sim)});
}

void Tree::SendEnd(Node& node, Ending how) {
  node.ref.Send(End{ledger.Issue(), how});
}

void Tree::Shake(int times) {
  for (int i = 0; i < times; ++i) {
    if (OneIn(sim, 3)) sim.AdvanceTime(AMoment(sim));
    Node& node = AnyOf(sim, nodes);
    if (OneIn(sim, 2)) {
      SendWork(node);
    } else if (node.parent != nullptr && OneIn(sim, 6)) {
      node.dismissed = true;
      const AnyRef ref = node.ref;
      OneIn(sim, 2) ? ref.Stop() : ref.Drain();
    } else {
      SendEnd(node, static_cast<Ending>(
                        sim.Random(static_cast<int>(Ending::kStop) + 1)));
    }
  }
}

absl::Status Tree::Finish() {
  absl::Status result = runtime->Wait();
  for (const Node& node : nodes) {
    EXPECT_FALSE(node.alive || node.ref.alive())
        << node.options.name << " outlives the run";
  }
  runtime.reset();
  sim.ExpectNothingLeft();
  ledger.ExpectBalanced();
  return result;
}

}  // namespace pinwheel::scenario
