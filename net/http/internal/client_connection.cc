#include "pinwheel/net/http/internal/client_connection.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "pinwheel/loop/blocking.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/loop/trace/span.h"
#include "pinwheel/net/dns.h"
#include "pinwheel/net/http/internal/traceparent.h"

namespace pinwheel::internal::http {
namespace {

// Returns a context that trusts the system's certificate authorities. Loading
// them is too slow for a loop's thread, so it is done once, on a blocking
// thread.
Task<absl::StatusOr<TlsContext>> SystemTls() {
  static std::atomic<const TlsContext*> loaded = nullptr;
  if (const TlsContext* context = loaded) co_return *context;
  co_return co_await RunBlocking([]() -> absl::StatusOr<TlsContext> {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    if (loaded == nullptr) {
      absl::StatusOr<TlsContext> context = TlsContext::Client({});
      if (!context.ok()) return context;
      loaded = new TlsContext(*std::move(context));
    }
    return *loaded;
  });
}

bool ExpectsBody(const std::string& method) {
  return method == "POST" || method == "PUT" || method == "PATCH";
}

void AppendDefault(HttpWriter& writer, const HttpHeaders& headers,
                   std::string_view name, std::string_view value) {
  if (headers.Get(name)) return;
  for (const std::string_view part : {name, {": "}, value, {"\r\n"}}) {
    writer.Append(part);
  }
}

}  // namespace

absl::Status CheckRequest(const HttpRequest& request) {
  if (IsToken(request.method)) return request.headers.status();
  return absl::InvalidArgumentError(Quote(request.method) +
                                    " cannot be the method of a request");
}

Task<absl::StatusOr<std::unique_ptr<ClientConnection>>> ClientConnection::Dial(
    const Url& url, const HttpClientOptions& options, TimePoint deadline) {
  DialOptions dial = options.dial;
  if (!dial.resolver) dial.resolver = DnsResolver();
  dial.stream.transport = nullptr;
  if (url.secure && options.tls) {
    dial.stream.transport = *options.tls;
  } else if (url.secure) {
    dial.stream.transport = co_await OrReturn(co_await SystemTls());
  }
  dial.timeout = std::min(dial.timeout, deadline - EventLoop::Here().Now());
  dial.stream.write_timeout =
      std::min(dial.stream.write_timeout, options.timeout);
  absl::StatusOr<Socket> socket = co_await pinwheel::Dial(url.address, dial);
  // A server's handler may return this error as its own result. As kNotFound,
  // an unknown host would then become a 404.
  if (absl::IsNotFound(socket.status())) {
    co_return absl::UnavailableError(socket.status().message());
  }
  if (!socket.ok()) co_return socket.status();
  auto connection = std::make_unique<ClientConnection>(options);
  connection->stream().Open(*std::move(socket), dial.stream);
  co_return connection;
}

ClientConnection::ClientConnection(const HttpClientOptions& options)
    : TimerBase(EventLoop::Here()),
      stream_(std::make_unique<Stream>(loop())),
      parser_(options.max_head_bytes),
      reader_(*stream_, parser_) {}

Task<absl::StatusOr<HttpResponse>> ClientConnection::Send(
    const Url& url, const HttpRequest& request, TimePoint deadline) {
  deadline_ = deadline;
  if (request.stream) {
    upload_.Start([this, writer = Write(url, request),
                   pieces = request.stream]() mutable {
      return SendStreamedBody(std::move(writer), std::move(pieces));
    });
  } else {
    Write(url, request);
    StartAt(deadline);
  }

  const auto kind = request.method == "HEAD" ? HttpParser::kResponseToHead
                                             : HttpParser::kResponse;
  HttpResponse response;
  do {
    const absl::Status read = co_await reader_.ReadResponseHead(kind, response);
    co_await OrReturn(upload_error_.ok() ? read : upload_error_);
  } while (response.status / 100 == 1 && response.status != 101);
  succeeded_ = response.status / 100 == 2;
  must_close_ = response.status == 101 || request.method == "CONNECT" ||
                request.headers.Lists("Connection", "close");
  co_return response;
}

Task<BodyPiece> ClientConnection::ReadPiece() {
  BodyPiece piece = co_await reader_.ReadPiece();
  if (piece.ok() && !piece->has_value() && succeeded_ && !upload_.empty()) {
    co_await uploaded_.Wait("the rest of a request");
  }
  if (!upload_error_.ok()) co_return upload_error_;
  co_return piece;
}

void ClientConnection::CancelDeadline() {
  deadline_.reset();
  Cancel();
}

bool ClientConnection::in_body() const {
  return parser_.in_body() || (succeeded_ && !upload_.empty()) ||
         !upload_error_.ok();
}

HttpWriter ClientConnection::Write(const Url& url, const HttpRequest& request) {
  const HttpHeaders& headers = request.headers;
  HttpWriter writer(*stream_);
  writer.Append(request.method);
  writer.Append(" ");
  writer.Append(url.target);
  writer.Append(" HTTP/1.1\r\n");
  AppendDefault(writer, headers, "Host", url.authority);
  AppendDefault(writer, headers, "User-Agent", "Pinwheel");
  if (const std::optional<TraceContext> trace = CurrentTrace()) {
    AppendDefault(writer, headers, "traceparent", FormatTraceparent(*trace));
  }
  writer.AppendFields(headers);
  if (headers.Lists("Connection", "close")) {
    writer.Append("Connection: close\r\n");
  } else if (headers.Get("Upgrade")) {
    writer.Append("Connection: Upgrade\r\n");
  }
  if (!request.stream) {
    if (!request.body.empty() || ExpectsBody(request.method)) {
      writer.DeclareLength(request.body.size());
    }
  } else if (const auto length = StatedLength(headers, request.body)) {
    writer.DeclareLength(*length);
  } else {
    writer.DeclareChunked();
  }
  writer.Write(request.body);
  return writer;
}

Task<> ClientConnection::SendStreamedBody(HttpWriter writer,
                                          BodyStream pieces) {
  const TimePoint began = loop().Now();
  absl::Status written;
  try {
    written = co_await writer.WriteRest(std::move(pieces));
  } catch (...) {
    written = absl::InternalError(DescribeCurrentException());
  }
  // If the connection itself has failed, the server may have sent a response
  // that says why. So only a failure of the body's source is recorded here.
  if (!written.ok() && stream_->writable()) {
    upload_error_ = written;
    stream_->Abort(written);
  }
  if (deadline_) StartAt(Later(*deadline_, loop().Now() - began));
  uploaded_.Notify();
}

bool ClientConnection::reusable() const {
  return !must_close_ && reader_.reusable() && upload_.empty() &&
         stream_->writable() && stream_->unsent() == 0;
}

void ClientConnection::Close() {
  if (succeeded_ && stream_->unsent() != 0) {
    Stream::CloseInBackground(std::move(stream_));
  }
}

void ClientConnection::OnTimer() {
  stream_->Abort(absl::DeadlineExceededError("the response took too long"));
}

}  // namespace pinwheel::internal::http
