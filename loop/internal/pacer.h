// The hook through which a simulation limits how many tasks each phase of an
// iteration runs, and observes the local tasks.

#ifndef PINWHEEL_LOOP_INTERNAL_PACER_H_
#define PINWHEEL_LOOP_INTERNAL_PACER_H_

#include <cstdint>

#include "pinwheel/mailbox/envelope.h"

namespace pinwheel::internal {

class Pacer {
 public:
  // Returns how many tasks the next phase may run. It must be at least one.
  virtual uint32_t PhaseLimit() = 0;
  // A message or task is about to leave the local queue and run.
  virtual void OnTask(const mailbox::Envelope& envelope) = 0;

 protected:
  ~Pacer() = default;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_LOOP_INTERNAL_PACER_H_
