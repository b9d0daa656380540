#include "pinwheel/actors/load_gauge.h"

#include "pinwheel/actors/internal/core/control.h"
#include "pinwheel/actors/internal/core/delivery.h"

namespace pinwheel {

void LoadGauge::CountLastSend(AnyRef worker) {
  // It takes a turn of the worker, but is no message: no limit or count sees
  // it.
  static constexpr internal::MailType kMarker = internal::TurnType<Share>(
      "a load gauge's marker",
      [](void* /*instance*/, mailbox::Envelope& marker) {
        mailbox::Payload<Share>::Destroy(marker);
      });
  internal::SendUncounted(internal::IdOf(worker), kMarker, own_.Split());
}

}  // namespace pinwheel
