// How a simulation decides the size of each phase, and sees what runs in it.

#ifndef PINWHEEL_LOOP_INTERNAL_PACER_H_
#define PINWHEEL_LOOP_INTERNAL_PACER_H_

#include <cstdint>

#include "pinwheel/mailbox/envelope.h"

namespace pinwheel::internal {

class Pacer {
 public:
  // The most tasks, at least one, that the phase about to begin may run.
  virtual uint32_t PhaseLimit() = 0;
  // A message or task is about to leave the local queue and run.
  virtual void OnTask(const mailbox::Envelope& envelope) = 0;

 protected:
  ~Pacer() = default;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_LOOP_INTERNAL_PACER_H_
