#include "pinwheel/actors/internal/lifecycle/actor_tree.h"

#include <stdexcept>

#include "absl/strings/str_cat.h"

namespace pinwheel::internal {

LoopContext& ActorTree::loop(int number) const {
  if (number >= 0 && number < loop_count()) return *loops_[number];
  throw std::out_of_range(absl::StrCat("there is no loop ", number,
                                       " in a runtime of ", loop_count()));
}

}  // namespace pinwheel::internal
