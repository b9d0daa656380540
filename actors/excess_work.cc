#include "pinwheel/actors/excess_work.h"

#include <utility>

#include "pinwheel/actors/internal/flow/backpressure.h"

namespace pinwheel {

void ExcessWork::Set(size_t items) {
  if (std::exchange(items_, items) == items) return;
  SetExcessWork(internal::LocalActor::OnThisThread(internal::IdOf(actor_)),
                items);
}

}  // namespace pinwheel
