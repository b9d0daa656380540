// One connection of an HTTP or WebSocket client.

#ifndef PINWHEEL_NET_HTTP_INTERNAL_CLIENT_CONNECTION_H_
#define PINWHEEL_NET_HTTP_INTERNAL_CLIENT_CONNECTION_H_

#include <memory>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "pinwheel/loop/change_signal.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/loop/task_group.h"
#include "pinwheel/loop/timer.h"
#include "pinwheel/net/http/client_options.h"
#include "pinwheel/net/http/internal/parser.h"
#include "pinwheel/net/http/internal/reader.h"
#include "pinwheel/net/http/internal/url.h"
#include "pinwheel/net/http/internal/writer.h"
#include "pinwheel/net/http/message.h"
#include "pinwheel/net/stream.h"

namespace pinwheel::internal::http {

class ClientConnection final : TimerBase {
 public:
  static Task<absl::StatusOr<std::unique_ptr<ClientConnection>>> Dial(
      const Url& url, const HttpClientOptions& options, TimePoint deadline);

  explicit ClientConnection(const HttpClientOptions& options);

  // Sends a request, and gives its response without the body. The connection is
  // aborted at `deadline` unless CancelDeadline is called first. A streamed
  // request body is sent while the response is being read, and the deadline is
  // extended by the time that sending it takes.
  Task<absl::StatusOr<HttpResponse>> Send(const Url& url,
                                          const HttpRequest& request,
                                          TimePoint deadline);
  Task<BodyPiece> ReadPiece();
  void CancelDeadline();

  // Whether ReadPiece has more to give. If the server sends a 2xx response
  // before it has the whole request, the rest of the request is still sent, and
  // the response's body does not end until it has been.
  bool in_body() const;
  // Whether the response has ended, and another request may follow.
  bool reusable() const;
  // Closes a connection whose response has ended. Afterwards this object may
  // only be destroyed.
  void Close();
  Stream& stream() const { return *stream_; }
  // Hands the stream over to another protocol. Afterwards this object may only
  // be destroyed.
  std::unique_ptr<Stream> TakeStream() { return std::move(stream_); }

 private:
  // Writes the request's head and `body`, but not its `stream`.
  HttpWriter Write(const Url& url, const HttpRequest& request);
  Task<> SendStreamedBody(HttpWriter writer, BodyStream pieces);
  void OnTimer() override;

  std::unique_ptr<Stream> stream_;
  HttpParser parser_;
  HttpReader reader_;
  bool must_close_ = false;
  bool succeeded_ = false;
  std::optional<TimePoint> deadline_;

  // Why the source of a streamed request failed.
  absl::Status upload_error_;
  ChangeSignal uploaded_;
  // Runs SendStreamedBody. No actor owns that task, because a response can
  // outlive the actor that asked for it. This member is last so that the task
  // is cancelled before the other members are destroyed.
  TaskGroup upload_;
};

// Returns an error if the request's method or headers are invalid.
absl::Status CheckRequest(const HttpRequest& request);

}  // namespace pinwheel::internal::http

#endif  // PINWHEEL_NET_HTTP_INTERNAL_CLIENT_CONNECTION_H_
