// Passes a message on, so that its reply goes straight to the first asker. One
// handler then serves one-way messages and requests alike:
//
//   template <typename M, typename... R>
//   void On(M message, R... responder) {
//     RelayTo(worker_, std::move(message), std::move(responder)...);
//   }

#ifndef PINWHEEL_ACTORS_RELAY_H_
#define PINWHEEL_ACTORS_RELAY_H_

#include <utility>

#include "pinwheel/actors/responder.h"

namespace pinwheel {

// `target` is anything with Send and Forward: a Ref, a Recipient or a key's
// ref.
template <typename Target, typename M>
void RelayTo(const Target& target, M&& message) {
  target.Send(std::forward<M>(message));
}
template <typename Target, typename M, typename T>
void RelayTo(const Target& target, M&& request, Responder<T> responder) {
  target.Forward(std::forward<M>(request), std::move(responder));
}

}  // namespace pinwheel

#endif  // PINWHEEL_ACTORS_RELAY_H_
