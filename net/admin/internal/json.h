// The admin endpoint's JSON. docs/operations.md describes the fields.

#ifndef PINWHEEL_NET_ADMIN_INTERNAL_JSON_H_
#define PINWHEEL_NET_ADMIN_INTERNAL_JSON_H_

#include <string>

#include "pinwheel/actors/inspect.h"
#include "pinwheel/actors/runtime.h"
#include "pinwheel/net/admin/internal/inventory.h"

namespace pinwheel::internal {

std::string LoopsJson(const Runtime& runtime);
std::string ActorsJson(const Inventory<ActorInfo>& inventory);
std::string FailuresJson(const Inventory<FailureInfo>& inventory,
                         TimePoint now);

}  // namespace pinwheel::internal

#endif  // PINWHEEL_NET_ADMIN_INTERNAL_JSON_H_
