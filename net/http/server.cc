#include "pinwheel/net/http/server.h"

#include <memory>
#include <utility>

#include "pinwheel/actors/actor.h"
#include "pinwheel/actors/input_source.h"
#include "pinwheel/loop/change_signal.h"
#include "pinwheel/net/http/internal/server_connection.h"

namespace pinwheel {
namespace internal::http {

// Gives a connection's handlers an actor on whose behalf to run.
class HttpConnection final : public Actor<>,
                             ServerConnection::Owner,
                             InputSource {
 public:
  HttpConnection(std::shared_ptr<const ServerConfig> config, Socket socket)
      : InputSource(self(), kInputOptions),
        connection_(loop(), *this, std::move(config), std::move(socket)) {}

  Task<> OnDrain() {
    connection_.Drain();
    co_await finished_.Wait("the end of an HTTP response");
  }

 private:
  // OnDrain waits for the response itself. A WebSocket's session is a task too,
  // and ends only when the drain has reached the child that serves it.
  static constexpr InputOptions kInputOptions = {.drain_waits_for_tasks =
                                                     false};

  void RunHandlers(absl::FunctionRef<void()> handlers) override {
    if (!Feed(handlers)) connection_.PauseRequests();
  }
  void ResumeInput() override { connection_.ResumeRequests(); }

  void StartTask(absl::AnyInvocable<Task<>()> make_task) override {
    Start(std::move(make_task));
  }

  // During a drain it does not stop, so that a WebSocket child is drained too.
  void OnFinished() override {
    finished_.awaited() ? finished_.Notify() : Stop();
  }

  ServerConnection connection_;
  ChangeSignal finished_;
};

}  // namespace internal::http

using internal::http::HttpConnection;
using internal::http::ServerConfig;

namespace {

std::shared_ptr<const ServerConfig> MakeConfig(
    const absl::StatusOr<ListeningSocket>& socket, HttpRoutes routes,
    HttpServerOptions options) {
  // A socket that was bound for TLS must never be served without it.
  TransportFactory& transport = options.listen.stream.transport;
  if (!transport && socket.ok()) transport = socket->options().stream.transport;
  return std::make_shared<ServerConfig>(
      ServerConfig{std::move(routes), std::move(options)});
}

}  // namespace

HttpServer::HttpServer(absl::StatusOr<ListeningSocket> socket,
                       HttpRoutes routes, HttpServerOptions options)
    : HttpServer(MakeConfig(socket, std::move(routes), std::move(options)),
                 std::move(socket)) {}

HttpServer::HttpServer(const std::shared_ptr<const ServerConfig>& config,
                       absl::StatusOr<ListeningSocket>&& socket)
    : ListenerBase(
          config->routes.status().ok() ? std::move(socket)
                                       : config->routes.status(),
          [this, config](Socket client, const StreamOptions& /*options*/) {
            Spawn<HttpConnection>({.loop = kAnyLoop}, config,
                                  std::move(client));
          }) {}

HttpServer::HttpServer(const std::string& address, HttpRoutes routes,
                       const HttpServerOptions& options)
    : HttpServer(ListeningSocket::Bind(address, options.listen,
                                       EventLoop::Here().platform()),
                 std::move(routes), options) {}

absl::StatusOr<Listening> ServeHttp(Runtime& runtime, std::string_view address,
                                    HttpRoutes routes,
                                    HttpServerOptions options) {
  if (!routes.status().ok()) return routes.status();
  absl::StatusOr<ListeningSocket> socket = ListeningSocket::Bind(
      address, options.listen, runtime.loop(0).platform());
  if (!socket.ok()) return socket.status();
  const SocketAddress bound = socket->address();
  return Listening{
      runtime.Spawn<HttpServer>(std::move(socket), std::move(routes),
                                std::move(options)),
      bound};
}

}  // namespace pinwheel
