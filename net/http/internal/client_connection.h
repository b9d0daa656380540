// One connection of an HTTP or WebSocket client.

#ifndef PINWHEEL_NET_HTTP_INTERNAL_CLIENT_CONNECTION_H_
#define PINWHEEL_NET_HTTP_INTERNAL_CLIENT_CONNECTION_H_

#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/loop/timer.h"
#include "pinwheel/net/http/client.h"
#include "pinwheel/net/http/internal/parser.h"
#include "pinwheel/net/http/internal/reader.h"
#include "pinwheel/net/http/internal/url.h"
#include "pinwheel/net/stream.h"

namespace pinwheel::internal::http {

class ClientConnection final : TimerBase {
 public:
  static Task<absl::StatusOr<std::unique_ptr<ClientConnection>>> Dial(
      const Url& url, const HttpClientOptions& options, TimePoint deadline);

  explicit ClientConnection(const HttpClientOptions& options);

  // Sends a request, and gives its response without the body. The connection is
  // aborted at `deadline` unless CancelDeadline comes first. The time that a
  // streamed request takes to send does not count.
  Task<absl::StatusOr<HttpResponse>> Send(const Url& url,
                                          const HttpRequest& request,
                                          TimePoint deadline);
  Task<BodyPiece> ReadPiece() { return reader_.ReadPiece(); }
  void CancelDeadline() { Cancel(); }

  bool in_body() const { return parser_.in_body(); }
  // Whether the response has ended, and another request may follow.
  bool reusable() const;
  Stream& stream() const { return *stream_; }
  // For another protocol. Nothing but destruction may follow.
  std::unique_ptr<Stream> TakeStream() { return std::move(stream_); }

 private:
  Task<absl::Status> Write(const Url& url, const HttpRequest& request);
  void OnTimer() override;

  std::unique_ptr<Stream> stream_;
  HttpParser parser_;
  HttpReader reader_;
  bool must_close_ = false;
};

// Whether a request can be sent as it stands.
absl::Status CheckRequest(const HttpRequest& request);

}  // namespace pinwheel::internal::http

#endif  // PINWHEEL_NET_HTTP_INTERNAL_CLIENT_CONNECTION_H_
