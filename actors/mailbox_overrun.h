// The exception for a sender that no backpressure could slow down.

#ifndef PINWHEEL_ACTORS_MAILBOX_OVERRUN_H_
#define PINWHEEL_ACTORS_MAILBOX_OVERRUN_H_

#include <stdexcept>

namespace pinwheel {

// Thrown by a one-way send to an actor that is at the hard limit.
class MailboxOverrun : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_MAILBOX_OVERRUN_H_
