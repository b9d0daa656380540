#include "pinwheel/net/listener.h"

namespace pinwheel::internal {
namespace {

absl::Status NotListening() {
  return absl::UnavailableError("the listener is being drained");
}

}  // namespace

absl::Status ListenerBase::OnBaseStart() {
  if (!socket_.ok()) return socket_.status();
  SetSupervision({.stop_together = true});
  stream_options_ = std::make_shared<StreamOptions>(socket_->options().stream);
  acceptor_.emplace(loop(), *std::move(socket_), [this](Socket client) {
    spawn_(std::move(client), *stream_options_);
  });
  return absl::OkStatus();
}

absl::StatusOr<SocketAddress> ListenerBase::On(GetAddress) const {
  if (!acceptor_) return NotListening();
  return acceptor_->address();
}

absl::StatusOr<size_t> ListenerBase::On(CountConnections) const {
  if (!acceptor_) return NotListening();
  return acceptor_->connections();
}

}  // namespace pinwheel::internal
