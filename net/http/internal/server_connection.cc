#include "pinwheel/net/http/internal/server_connection.h"

#include <algorithm>
#include <string>
#include <utility>

#include "pinwheel/loop/log.h"
#include "pinwheel/loop/trace/span.h"

namespace pinwheel::internal::http {
namespace {

// HttpServerOptions::body_timeout restarts each time this much of a body has
// arrived.
constexpr size_t kBodyStepBytes = size_t{16} << 10;

absl::Status CurrentException() {
  return absl::InternalError(DescribeCurrentException());
}

}  // namespace

ServerConnection::ServerConnection(EventLoop& loop, Owner& owner,
                                   std::shared_ptr<const ServerConfig> config,
                                   Socket socket)
    : TimerBase(loop),
      owner_(owner),
      config_(std::move(config)),
      stream_(std::make_unique<Stream>(loop)),
      parser_(config_->options.max_head_bytes) {
  StreamOptions options = config_->options.listen.stream;
  options.write_timeout =
      std::min(options.write_timeout, config_->options.write_timeout);
  options.pause_when_behind = true;
  stream_->SetHandler(this);
  stream_->Open(std::move(socket), options);
}

ServerConnection::~ServerConnection() {
  if (upload_ != nullptr) upload_->Abandon();
  // Reset the connection, because after an ordinary close the client could take
  // a partial response for a complete one.
  if (stream_ != nullptr && busy_) stream_->Abort(absl::CancelledError(""));
}

void ServerConnection::PauseRequests() {
  held_ = true;
  if (stream_ != nullptr) stream_->PauseReading();
}

void ServerConnection::ResumeRequests() {
  held_ = false;
  if (stream_ == nullptr || busy_) return;
  stream_->ResumeReading();
  // Restart the timeout, because the server caused the delay and not the
  // client.
  SetTimeoutFor(std::exchange(awaited_, kNothing));
}

void ServerConnection::Drain() {
  draining_ = true;
  if (stream_ == nullptr) return SetTimeoutFor(kFinish);
  if (peer_ == nullptr) return stream_->Abort(absl::CancelledError(""));
  if (exchange_ == nullptr) stream_->Close();
}

void ServerConnection::OnOpen() {
  HttpPeer peer = {.address = stream_->peer_address()};
  if (std::optional<TlsSession> session = TlsSession::Of(*stream_)) {
    peer.tls = std::make_shared<TlsSession>(*std::move(session));
  }
  peer_ = std::make_shared<HttpPeer>(std::move(peer));
  SetTimeoutFor(kRequest);
}

size_t ServerConnection::OnData(std::string_view bytes) {
  if (!stream_->writable()) stream_->Close();  // No response could be sent.
  std::string_view input = bytes;
  owner_.RunHandlers([&] { Consume(input); });
  return bytes.size() - input.size();
}

void ServerConnection::OnEnd(std::string_view rest) {
  if (exchange_ != nullptr || !rest.empty()) {
    Refuse({400, "the request ends early"});
  }
  stream_->Close();
}

void ServerConnection::OnClosed(const absl::Status& /*status*/) {
  Cancel();
  owner_.OnFinished();
}

bool ServerConnection::takes_requests() const {
  return !busy_ && !held_ && stream_->writable() && !stream_->behind();
}

void ServerConnection::Consume(std::string_view& input) {
  while (!input.empty() && takes_requests()) {
    if (exchange_ == nullptr && !ReadHead(input)) break;
    if (parser_.in_body() && !ReadBody(input)) break;
    Dispatch();
  }
  if (busy_) return;
  if (exchange_ != nullptr) return SetTimeoutFor(kBody);
  SetTimeoutFor(input.empty() ? kRequest : kHead);
}

bool ServerConnection::ReadHead(std::string_view& input) {
  HttpHead head;
  if (!parser_.ReadHead(HttpParser::kRequest, input, head)) {
    return parser_.error() && Refuse(parser_.error());
  }
  awaited_ = kNothing;
  exchange_ = std::make_unique<Exchange>();
  if (const HttpError error = exchange_->Begin(head, *config_)) {
    return Refuse(error);
  }
  exchange_->request.peer = peer_;
  if (!parser_.in_body()) return true;

  const Route* const route = exchange_->route;
  if (exchange_->expects_continue && route == nullptr) {
    exchange_->keep_alive = false;
    Dispatch();
    return false;
  }
  if (exchange_->expects_continue) {
    stream_->Write("HTTP/1.1 100 Continue\r\n\r\n");
  }
  if (route != nullptr && route->options.stream_body) {
    upload_ =
        std::make_shared<Upload>(*stream_, parser_, exchange_->max_body_bytes,
                                 config_->options.body_timeout);
    exchange_->request.stream =
        BodyStream([upload = upload_] { return upload->Next(); });
  }
  return true;
}

bool ServerConnection::ReadBody(std::string_view& input) {
  std::string& body = exchange_->request.body;
  const size_t steps = body.size() / kBodyStepBytes;
  const bool complete = parser_.ReadBody(input, body);
  if (parser_.error()) return Refuse(parser_.error());
  if (body.size() > exchange_->max_body_bytes) return Refuse(kBodyTooLarge);
  if (complete || body.size() / kBodyStepBytes != steps) awaited_ = kNothing;
  return complete;
}

void ServerConnection::Dispatch() {
  std::optional<TraceScope> trace;
  if (exchange_->trace) trace.emplace(exchange_->trace);
  std::optional<HttpResponse> response;
  if (exchange_->route == nullptr || exchange_->route->plain) {
    response = CallPlainHandler();
    if (!response->stream && response->upgrade == nullptr) {
      HttpWriter writer(*stream_);
      Write(*response, writer);
      return EndExchange();
    }
  }
  busy_ = true;
  owner_.StartTask([this, response = std::move(response)]() mutable {
    return RunTask(std::move(response));
  });
  if (busy_ && stream_ != nullptr) stream_->PauseReading();
}

HttpResponse ServerConnection::CallPlainHandler() {
  Exchange& exchange = *exchange_;
  if (exchange.route == nullptr)
    return config_->routes.Refuse(exchange.request);
  try {
    return exchange.ResponseFor(
        exchange.route->plain(std::move(exchange.request)));
  } catch (...) {
    return exchange.ResponseFor(CurrentException());
  }
}

Task<> ServerConnection::RunTask(std::optional<HttpResponse> response) {
  try {
    co_await Respond(std::move(response));
  } catch (...) {
    if (stream_ == nullptr) throw;
    LogRouteFailure(*exchange_->route, CurrentException());
    stream_->Abort(CurrentException());
  }
  if (stream_ == nullptr) co_return;
  busy_ = false;
  EndExchange();
  if (!held_) stream_->ResumeReading();
  SetTimeoutFor(kRequest);
}

// Calls the handler if there is no response yet.
Task<> ServerConnection::Respond(std::optional<HttpResponse> response) {
  if (!response) {
    HttpResult result;
    try {
      result =
          co_await exchange_->route->coroutine(std::move(exchange_->request));
    } catch (...) {
      result = CurrentException();
    }
    if (upload_ != nullptr && upload_->error()) {
      Refuse(upload_->error());
      co_return;
    }
    response = exchange_->ResponseFor(std::move(result));
  }
  HttpWriter writer(*stream_);
  Write(*response, writer);
  if (response->stream) {
    const absl::Status sent = co_await writer.WriteRest(response->stream);
    if (sent.ok()) co_return;
    const bool client_failed =
        !stream_->writable() || (upload_ != nullptr && upload_->error());
    if (!client_failed) LogRouteFailure(*exchange_->route, sent);
    stream_->Abort(sent);
  } else if (response->upgrade != nullptr && stream_->writable()) {
    Upgrade(std::move(response->upgrade));
  }
}

// The new protocol runs in a task of its own, so that a long session does not
// keep the memory of the request that began it.
void ServerConnection::Upgrade(std::shared_ptr<HttpUpgrade> upgrade) {
  if (upload_ != nullptr) upload_->Abandon();
  const Route* const route = std::exchange(exchange_, nullptr)->route;
  peer_ = nullptr;
  stream_->SetHandler(nullptr);
  stream_->ResumeReading();
  SetTimeoutFor(draining_ ? kFinish : kNothing);
  owner_.StartTask([this, route, upgrade = std::move(upgrade),
                    stream = std::move(stream_)]() mutable -> Task<> {
    try {
      co_await (*upgrade)(std::move(stream));
    } catch (...) {
      LogRouteFailure(*route, CurrentException());
    }
    SetTimeoutFor(kFinish);
  });
}

void ServerConnection::Write(HttpResponse& response, HttpWriter& writer) {
  // Unread request bytes prevent keep-alive. A streamed response is exempt
  // here, because its source may still read the rest of the request.
  const bool leaves_input =
      upload_ != nullptr && !upload_->complete() && !response.stream;
  if (draining_ || leaves_input) exchange_->keep_alive = false;
  exchange_->Write(response, writer);
}

void ServerConnection::EndExchange() {
  bool keep_open = exchange_->keep_alive && !draining_;
  if (upload_ != nullptr) {
    keep_open = keep_open && upload_->complete();
    std::exchange(upload_, nullptr)->Abandon();
  }
  exchange_ = nullptr;
  if (!keep_open) stream_->Close();
}

// Sends an error response and closes the connection, because the start of the
// next request cannot be found. Always returns false, so that a caller can
// return its result.
bool ServerConnection::Refuse(const HttpError& error) {
  Exchange refusal = {.is_head = exchange_ != nullptr && exchange_->is_head};
  HttpResponse response =
      HttpResponse::Text(std::string(error.text) + "\n", error.status);
  HttpWriter writer(*stream_);
  refusal.Write(response, writer);
  stream_->Close();
  return false;
}

// Starts the timeout for what the connection now waits for, unless it was
// waiting for that already. To keep requests cheap, this usually only updates
// `due_`. If the timer fires before then, OnTimer sets it again.
void ServerConnection::SetTimeoutFor(Awaited what) {
  if (std::exchange(awaited_, what) == what || what == kNothing) return;
  const HttpServerOptions& options = config_->options;
  Duration timeout = options.idle_timeout;
  if (what == kHead) timeout = options.head_timeout;
  if (what == kBody) timeout = options.body_timeout;
  if (what == kFinish) timeout = Duration::zero();
  due_ = Later(loop().Now(), timeout);
  if (!pending() || due_ < deadline) StartAt(due_);
}

void ServerConnection::OnTimer() {
  if (awaited_ == kFinish) return OnClosed(absl::OkStatus());
  if (awaited_ == kNothing || held_ || !stream_->writable()) return;
  if (loop().Now() < due_) return StartAt(due_);
  // Restart the timeout while output is unsent, because the client may be
  // waiting for the end of a response before it sends more.
  if (stream_->unsent() != 0)
    return SetTimeoutFor(std::exchange(awaited_, kNothing));
  if (awaited_ != kRequest) Refuse(kRequestTooSlow);
  stream_->Close();
}

}  // namespace pinwheel::internal::http
