// An HTTP endpoint that shows what a runtime is doing: a live page, /metrics,
// /actors, /healthz and more, as docs/operations.md lists.
//
//   Runtime runtime;
//   absl::StatusOr<std::unique_ptr<AdminServer>> admin =
//       AdminServer::Start(runtime, {.port = 9100});
//
// The server has a thread of its own, so it answers even while the runtime's
// loops are stuck, and its requests do not appear in their counters. It has no
// authentication.

#ifndef PINWHEEL_NET_ADMIN_ADMIN_H_
#define PINWHEEL_NET_ADMIN_ADMIN_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "pinwheel/actors/runtime.h"
#include "pinwheel/loop/socket_address.h"

namespace pinwheel {

struct AdminOptions {
  // A numeric address.
  std::string host = "127.0.0.1";
  // Zero picks a free one.
  uint16_t port = 0;
};

class AdminServer {
 public:
  // Serves until it is destroyed, which must be before `runtime` is.
  static absl::StatusOr<std::unique_ptr<AdminServer>> Start(
      const Runtime& runtime, const AdminOptions& options = {});

  // Cuts off the requests that are under way.
  ~AdminServer() { listener_.Stop(); }

  const SocketAddress& address() const { return address_; }

 private:
  AdminServer();

  Runtime own_runtime_;
  AnyRef listener_;
  SocketAddress address_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_ADMIN_ADMIN_H_
