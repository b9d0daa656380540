#include "pinwheel/net/http/websocket_actor.h"

#include "pinwheel/actors/internal/host.h"

namespace pinwheel::internal::http {

CurrentActor::CurrentActor()
    : core_(Host::Current()->core), id_(Resident::Current().id) {}

}  // namespace pinwheel::internal::http
