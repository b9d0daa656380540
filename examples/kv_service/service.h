// A key-value service that speaks Redis's protocol.
//
// The keys are divided among shard actors, one on each loop. Each connection is
// an actor too. It sends the commands that have arrived to the shards, one
// batch to each, and writes the replies in order before it takes more.
//
// So one connection's commands on a key take effect in order, and each has
// taken effect before its reply is sent. A command that spans shards (MSET,
// MGET, DEL, EXISTS, DBSIZE) is not atomic: another client can see it half
// done.

#ifndef PINWHEEL_EXAMPLES_KV_SERVICE_SERVICE_H_
#define PINWHEEL_EXAMPLES_KV_SERVICE_SERVICE_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "pinwheel/actors/runtime.h"
#include "pinwheel/loop/socket_address.h"

namespace kv {

// Starts the service, and gives the address on which it listens.
absl::StatusOr<pinwheel::SocketAddress> Serve(pinwheel::Runtime& runtime,
                                              std::string_view address);

}  // namespace kv

#endif  // PINWHEEL_EXAMPLES_KV_SERVICE_SERVICE_H_
