// What the core knows of a user's class. make_actor_class.h fills it in.

#ifndef PINWHEEL_ACTORS_INTERNAL_CORE_ACTOR_CLASS_H_
#define PINWHEEL_ACTORS_INTERNAL_CORE_ACTOR_CLASS_H_

#include <string_view>

#include "absl/status/status.h"
#include "pinwheel/actors/internal/core/mail.h"

namespace pinwheel::internal {

// What all actors of one class share. A hook that the class lacks is null.
struct ActorClass {
  const Handler* handlers = nullptr;  // In the order of the protocol.
  void (*start)(void* instance) = nullptr;
  void (*drain)(void* instance) = nullptr;
  void (*stop)(void* instance, const absl::Status& reason) = nullptr;
  void (*destroy)(void* instance);
  std::string_view name;
  // The protocol's name. Its address identifies the protocol.
  const std::string_view* protocol;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_CORE_ACTOR_CLASS_H_
