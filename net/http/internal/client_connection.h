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
#include "pinwheel/net/http/client.h"
#include "pinwheel/net/http/internal/parser.h"
#include "pinwheel/net/http/internal/reader.h"
#include "pinwheel/net/http/internal/url.h"
#include "pinwheel/net/http/internal/writer.h"
#include "pinwheel/net/stream.h"

namespace pinwheel::internal::http {

class ClientConnection final : TimerBase {
 public:
  static Task<absl::StatusOr<std::unique_ptr<ClientConnection>>> Dial(
      const Url& url, const HttpClientOptions& options, TimePoint deadline);

  explicit ClientConnection(const HttpClientOptions& options);

  // Sends a request, and gives its response without the body. The connection is
  // aborted at `deadline` unless CancelDeadline comes first. A streamed request
  // is sent while the response is read, and the time that takes does not count.
  Task<absl::StatusOr<HttpResponse>> Send(const Url& url,
                                          const HttpRequest& request,
                                          TimePoint deadline);
  Task<BodyPiece> ReadPiece();
  void CancelDeadline();

  // Whether ReadPiece has more to give. A server that answers early with a
  // success still gets the rest of the request, and the body ends after that.
  bool in_body() const;
  // Whether the response has ended, and another request may follow.
  bool reusable() const;
  // Ends a connection whose response has ended. Nothing but destruction may
  // follow.
  void Close();
  Stream& stream() const { return *stream_; }
  // For another protocol. Nothing but destruction may follow.
  std::unique_ptr<Stream> TakeStream() { return std::move(stream_); }

 private:
  // Writes all but the request's stream.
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
  // Sends a streamed request. A response can outlive the actor that asked for
  // it, so no actor owns that task. It is last so that it is cancelled first.
  TaskGroup upload_;
};

// Whether a request can be sent as it stands.
absl::Status CheckRequest(const HttpRequest& request);

}  // namespace pinwheel::internal::http

#endif  // PINWHEEL_NET_HTTP_INTERNAL_CLIENT_CONNECTION_H_
