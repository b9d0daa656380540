// The opening handshake, from both sides.

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "openssl/sha.h"
#include "pinwheel/net/http/internal/client_connection.h"
#include "pinwheel/net/http/internal/websocket_connection.h"
#include "pinwheel/net/http/websocket.h"

namespace pinwheel {
namespace {

using internal::http::SameIgnoringCase;
using internal::http::WebSocketConnection;

constexpr size_t kKeyBytes = 16;

std::string AcceptValueFor(const std::string& key) {
  const std::string text = key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest = {};
  SHA1(reinterpret_cast<const unsigned char*>(text.data()), text.size(),
       digest.data());
  return absl::Base64Escape(std::string(digest.begin(), digest.end()));
}

bool AgreesToUpgrade(const HttpHeaders& headers) {
  return headers.Lists("Upgrade", "websocket") &&
         headers.Lists("Connection", "upgrade");
}

// A browser sends the user's cookies no matter which site's page opens the
// socket, so the server has to check the page's origin itself.
bool IsOriginAllowed(const HttpRequest& request,
                     const WebSocketOptions& options) {
  const std::optional<std::string_view> origin = request.headers.Get("Origin");
  if (!origin) return true;
  const std::string host(request.headers.Get("Host").value_or(""));
  const bool is_secure = request.peer != nullptr && request.peer->tls;
  // A proxy in front of a plain server may have served the page over TLS.
  if (SameIgnoringCase(*origin, "https://" + host) ||
      (!is_secure && SameIgnoringCase(*origin, "http://" + host))) {
    return true;
  }
  return std::ranges::any_of(
      options.allowed_origins, [&](std::string_view allowed) {
        if (allowed.ends_with('/')) allowed.remove_suffix(1);
        return allowed == "*" || SameIgnoringCase(allowed, *origin);
      });
}

// Unlike most lists in HTTP, this one is case-sensitive.
bool OffersProtocol(const HttpHeaders& headers, std::string_view protocol) {
  for (auto [name, list] : headers) {
    if (!SameIgnoringCase(name, "Sec-WebSocket-Protocol")) continue;
    while (!list.empty()) {
      if (internal::http::Trim(internal::http::TakeUntil(list, ',')) ==
          protocol)
        return true;
    }
  }
  return false;
}

Task<> RunSession(WebSocket socket, WebSocketSession& session) {
  try {
    co_await session(socket);
  } catch (...) {
    socket.Close(1011);
    throw;
  }
  socket.Close();
}

absl::Status CheckAnswer(const HttpRequest& request, const std::string& key,
                         const HttpResponse& response) {
  if (response.status != 101) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the server refused a WebSocket with the status ", response.status));
  }
  const HttpHeaders& headers = response.headers;
  if (!AgreesToUpgrade(headers) ||
      headers.Get("Sec-WebSocket-Accept") != AcceptValueFor(key)) {
    return absl::DataLossError("the server's WebSocket handshake is wrong");
  }
  const auto protocol = headers.Get("Sec-WebSocket-Protocol");
  if (headers.Get("Sec-WebSocket-Extensions") ||
      (protocol && !OffersProtocol(request.headers, *protocol))) {
    return absl::DataLossError(
        "the server chose an extension or a subprotocol that was not offered");
  }
  return absl::OkStatus();
}

}  // namespace

HttpResponse AcceptWebSocket(const HttpRequest& request,
                             WebSocketSession session,
                             const WebSocketOptions& options) {
  const HttpHeaders& headers = request.headers;
  if (!AgreesToUpgrade(headers) ||
      headers.Get("Sec-WebSocket-Version") != "13") {
    HttpResponse refusal =
        HttpResponse::Text("this address speaks WebSocket, version 13\n", 426);
    refusal.headers.Add("Upgrade", "websocket");
    refusal.headers.Add("Sec-WebSocket-Version", "13");
    return refusal;
  }
  const std::string key(headers.Get("Sec-WebSocket-Key").value_or(""));
  if (std::string bytes; request.method != "GET" || request.stream ||
                         !absl::Base64Unescape(key, &bytes) ||
                         bytes.size() != kKeyBytes) {
    return HttpResponse::Text(
        "a WebSocket begins with GET and a Sec-WebSocket-Key of 16 bytes\n",
        400);
  }
  if (!IsOriginAllowed(request, options)) {
    return HttpResponse::Text("pages from that origin are not allowed\n", 403);
  }

  HttpResponse response = {
      .status = 101,
      .headers = {{"Upgrade", "websocket"},
                  {"Sec-WebSocket-Accept", AcceptValueFor(key)}}};
  const auto agreed = std::ranges::find_if(
      options.protocols,
      [&](const std::string& ours) { return OffersProtocol(headers, ours); });
  const std::string protocol = agreed == options.protocols.end() ? "" : *agreed;
  if (!protocol.empty()) {
    response.headers.Add("Sec-WebSocket-Protocol", protocol);
  }
  response.upgrade = std::make_shared<HttpUpgrade>(
      [session = std::move(session), options,
       protocol](std::unique_ptr<Stream> stream) mutable {
        return RunSession(WebSocket(std::make_shared<WebSocketConnection>(
                              std::move(stream), WebSocketConnection::kServer,
                              options, protocol)),
                          session);
      });
  return response;
}

Task<absl::StatusOr<WebSocket>> ConnectWebSocket(
    std::string url, WebSocketClientOptions options) {
  const TimePoint deadline =
      Later(EventLoop::Here().RefreshNow(), options.http.timeout);
  const internal::http::Url server =
      co_await OrReturn(internal::http::Url::Parse(url));
  std::string key(kKeyBytes, '\0');
  internal::http::FillRandomly(key);
  key = absl::Base64Escape(key);

  HttpRequest request = {.headers = std::move(options.headers)};
  request.headers.Set("Upgrade", "websocket");
  request.headers.Set("Sec-WebSocket-Version", "13");
  request.headers.Set("Sec-WebSocket-Key", key);
  if (!options.socket.protocols.empty()) {
    request.headers.Set("Sec-WebSocket-Protocol",
                        absl::StrJoin(options.socket.protocols, ", "));
  }
  co_await OrReturn(internal::http::CheckRequest(request));

  const auto connection =
      co_await OrReturn(co_await internal::http::ClientConnection::Dial(
          server, options.http, deadline));
  const absl::StatusOr<HttpResponse> response =
      co_await connection->Send(server, request, deadline);
  const absl::Status status =
      response.ok() ? CheckAnswer(request, key, *response) : response.status();
  if (!status.ok()) co_return internal::WithContext(status, server.address);
  co_return WebSocket(std::make_shared<WebSocketConnection>(
      connection->TakeStream(), WebSocketConnection::kClient, options.socket,
      std::string(
          response->headers.Get("Sec-WebSocket-Protocol").value_or(""))));
}

}  // namespace pinwheel
