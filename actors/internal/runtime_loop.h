// One loop of a runtime. It puts the parts together: a LoopContext from core/,
// with what lifecycle/ and flow/ keep for each loop.

#ifndef PINWHEEL_ACTORS_INTERNAL_RUNTIME_LOOP_H_
#define PINWHEEL_ACTORS_INTERNAL_RUNTIME_LOOP_H_

#include <memory>
#include <string_view>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "pinwheel/actors/dead_letter.h"
#include "pinwheel/actors/internal/core/loop_context.h"
#include "pinwheel/actors/internal/lifecycle/loop_lifecycle.h"
#include "pinwheel/actors/runtime_options.h"

namespace pinwheel::internal {

class RuntimeLoop final : LoopContext::Observer {
 public:
  // `on_close` is called on the loop's thread, and must destroy its actors.
  RuntimeLoop(ActorTree& tree, int number, const RuntimeOptions& options,
              absl::AnyInvocable<void(LoopContext&)> on_close);

  LoopContext& context() { return context_; }

  // Any thread.
  void SubscribeDeadLetters(Recipient<DeadLetter> subscriber);

 private:
  void OnDeadLetter(ActorId target, std::string_view message,
                    DeadLetterReason reason) override;
  void OnClose() override { on_close_(context_); }

  absl::AnyInvocable<void(LoopContext&)> on_close_;
  std::vector<Recipient<DeadLetter>> subscribers_;
  LoopLifecycle lifecycle_;
  std::unique_ptr<FlowControl> flow_;
  LoopContext context_;  // Last, since it may use the others as it closes.
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_RUNTIME_LOOP_H_
