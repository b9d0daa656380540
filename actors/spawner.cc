#include "pinwheel/actors/spawner.h"

namespace pinwheel {

CurrentActor::CurrentActor() {
  if (internal::LoopContext* context = internal::LoopContext::Current())
    id_ = context->current_actor();
  if (!id_)
    throw std::logic_error("CurrentActor was used where no actor is running");
}

}  // namespace pinwheel
