// Drives the HTTP and WebSocket clients for clients_test.py.
//
//   fetch CA_FILE [METHOD URL BODY]...
//
// For each request it prints "STATUS BODY_LENGTH", a line break and the body,
// or "error CAUSE". The method STREAM is a POST in chunks, and WS sends BODY on
// a WebSocket and gives the first message that comes back.

#include <iostream>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "pinwheel/loop/event_loop.h"
#include "pinwheel/net/http/client.h"
#include "pinwheel/net/http/websocket.h"

namespace pinwheel {
namespace {

Task<absl::StatusOr<HttpResponse>> Converse(HttpRequest request,
                                            HttpClientOptions options) {
  WebSocket socket = co_await OrReturn(
      co_await ConnectWebSocket(request.url, {.http = std::move(options)}));
  co_await OrReturn(socket.Send(request.body));
  const WebSocketMessage reply = co_await OrReturn(co_await socket.Receive());
  socket.Close(4000, "done");
  const absl::Status end = (co_await socket.Receive()).status();
  if (!absl::IsOutOfRange(end)) co_return end;
  co_return HttpResponse{.status = socket.close_code(), .body = reply.data};
}

Task<> FetchAll(HttpClientOptions options, std::span<char*> arguments) {
  const HttpClient client(options);
  for (; arguments.size() >= 3; arguments = arguments.subspan(3)) {
    HttpRequest request = {
        .method = arguments[0], .url = arguments[1], .body = arguments[2]};
    if (request.method == "STREAM") {
      request.method = "POST";
      request.stream =
          BodyStream([]() -> Task<BodyPiece> { co_return std::nullopt; });
    }
    const auto response =
        co_await (request.method == "WS" ? Converse(request, options)
                                         : client.Fetch(request));
    if (response.ok()) {
      std::cout << response->status << " " << response->body.size() << "\n"
                << response->body;
    } else {
      std::cout << "error " << response.status().code() << ": "
                << response.status().message() << "\n";
    }
  }
}

}  // namespace
}  // namespace pinwheel

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const pinwheel::HttpClientOptions options = {
      .tls = pinwheel::TlsContext::Client({.ca_file = argv[1]}).value(),
      .timeout = std::chrono::minutes(2)};
  pinwheel::EventLoop loop;
  loop.Start([&] {
    return pinwheel::FetchAll(options, std::span(argv, argc).subspan(2));
  });
  loop.Run();
}
