#include "pinwheel/net/http/client.h"

#include <list>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/loop/timer.h"
#include "pinwheel/net/http/internal/client_connection.h"

namespace pinwheel {
namespace internal::http {

// The connections that are between requests.
class ConnectionPool {
 public:
  using Connection = std::unique_ptr<ClientConnection>;

  explicit ConnectionPool(HttpClientOptions options)
      : options_(std::move(options)) {}

  const HttpClientOptions& options() const { return options_; }

  // Returns the most recently used connection, which the server is least likely
  // to have closed, or null if there is none.
  Connection Take(const std::string& origin) {
    while (origins_.contains(origin)) {
      Connection connection = origins_[origin].back().RemoveFromPool();
      if (connection->reusable()) return connection;
    }
    return nullptr;
  }

  void Keep(const std::string& origin, Connection connection) {
    connection->CancelDeadline();
    if (options_.max_idle_connections == 0) return;
    const auto entry = origins_.try_emplace(origin).first;
    std::list<IdleConnection>& list = entry->second;
    list.emplace_back(*this, entry, std::move(connection));
    list.back().position = std::prev(list.end());
    if (list.size() > options_.max_idle_connections) list.pop_front();
  }

 private:
  class IdleConnection;
  using Origins = std::map<std::string, std::list<IdleConnection>>;

  // Any event on an idle connection closes it: input, the end of the input, an
  // error or the idle timeout.
  class IdleConnection final : StreamHandler, TimerBase {
   public:
    IdleConnection(ConnectionPool& pool, Origins::iterator origin,
                   Connection connection)
        : TimerBase(connection->stream().loop()),
          pool_(pool),
          origin_(origin),
          connection_(std::move(connection)) {
      connection_->stream().SetHandler(this);
      StartCoarse(pool.options_.idle_timeout);
    }

    // Destroys this object.
    Connection RemoveFromPool() {
      Connection connection = std::move(connection_);
      connection->stream().SetHandler(nullptr);
      if (origin_->second.size() == 1) {
        pool_.origins_.erase(origin_);
      } else {
        origin_->second.erase(position);
      }
      return connection;
    }

    std::list<IdleConnection>::iterator position;

   private:
    size_t OnData(std::string_view /*bytes*/) override {
      RemoveFromPool();
      return 0;
    }
    void OnEnd(std::string_view /*rest*/) override { RemoveFromPool(); }
    void OnClosed(const absl::Status& /*status*/) override { RemoveFromPool(); }
    void OnTimer() override { RemoveFromPool(); }

    ConnectionPool& pool_;
    Origins::iterator origin_;
    Connection connection_;
  };

  HttpClientOptions options_;
  Origins origins_;
};

}  // namespace internal::http

namespace {

using internal::http::ClientConnection;
using internal::http::ConnectionPool;
using internal::http::Url;

bool CanRepeat(const HttpRequest& request) {
  const std::string& method = request.method;
  return !request.stream &&
         (method == "GET" || method == "HEAD" || method == "PUT" ||
          method == "DELETE" || method == "OPTIONS");
}

// One request, and the connection that it holds until its response has ended.
class Call {
 public:
  Call(const std::shared_ptr<ConnectionPool>& pool, Url url)
      : pool_(pool),
        url_(std::move(url)),
        origin_((url_.secure ? "https://" : "http://") + url_.address) {}

  Task<absl::StatusOr<HttpResponse>> Begin(ConnectionPool& pool,
                                           const HttpRequest& request,
                                           TimePoint deadline) {
    connection_ = pool.Take(origin_);
    for (bool is_new = connection_ == nullptr;; is_new = true) {
      if (is_new) {
        connection_ = co_await OrReturn(
            co_await ClientConnection::Dial(url_, pool.options(), deadline));
      }
      auto response = co_await connection_->Send(url_, request, deadline);
      if (response.ok()) {
        ReleaseIfDone();
        co_return response;
      }
      if (is_new || !CanRepeat(request) ||
          absl::IsDeadlineExceeded(response.status())) {
        co_return Describe(response.status());
      }
    }
  }

  Task<BodyPiece> Next() {
    if (connection_ == nullptr) co_return std::nullopt;
    BodyPiece piece = co_await connection_->ReadPiece();
    if (!piece.ok()) co_return Describe(piece.status());
    ReleaseIfDone();
    co_return piece;
  }

  void CancelDeadline() {
    if (connection_ != nullptr) connection_->CancelDeadline();
  }

  // The query is left out, since it may hold a secret.
  absl::Status Describe(const absl::Status& failure) const {
    return internal::WithContext(
        failure, origin_ + url_.target.substr(0, url_.target.find('?')));
  }

 private:
  void ReleaseIfDone() {
    if (connection_->in_body()) return;
    if (!connection_->reusable()) {
      connection_->Close();
    } else if (const auto pool = pool_.lock()) {
      pool->Keep(origin_, std::move(connection_));
    }
    connection_ = nullptr;
  }

  std::weak_ptr<ConnectionPool> pool_;
  Url url_;
  std::string origin_;
  std::unique_ptr<ClientConnection> connection_;
};

enum class Body : bool { kWhole, kStreamed };

Task<absl::StatusOr<HttpResponse>> Run(std::shared_ptr<ConnectionPool> pool,
                                       HttpRequest request,
                                       std::optional<Duration> timeout,
                                       Body body) {
  const HttpClientOptions& options = pool->options();
  const TimePoint deadline =
      Later(EventLoop::Here().RefreshNow(), timeout.value_or(options.timeout));
  co_await OrReturn(internal::http::CheckRequest(request));
  Call call(pool, co_await OrReturn(Url::Parse(request.url)));
  HttpResponse response =
      co_await OrReturn(co_await call.Begin(*pool, request, deadline));
  if (body == Body::kStreamed) {
    call.CancelDeadline();
    response.stream =
        BodyStream([call = std::move(call)]() mutable { return call.Next(); });
    co_return response;
  }
  while (const auto piece = co_await OrReturn(co_await call.Next())) {
    if (piece->size() > options.max_body_bytes - response.body.size()) {
      co_return call.Describe(absl::ResourceExhaustedError(absl::StrCat(
          "the body is larger than HttpClientOptions::max_body_bytes, ",
          options.max_body_bytes)));
    }
    response.body += *piece;
  }
  co_return response;
}

}  // namespace

HttpClient::HttpClient(HttpClientOptions options)
    : pool_(std::make_shared<ConnectionPool>(std::move(options))) {}

Task<absl::StatusOr<HttpResponse>> HttpClient::Fetch(
    HttpRequest request, std::optional<Duration> timeout) const {
  return Run(pool_, std::move(request), timeout, Body::kWhole);
}

Task<absl::StatusOr<HttpResponse>> HttpClient::Open(
    HttpRequest request, std::optional<Duration> timeout) const {
  return Run(pool_, std::move(request), timeout, Body::kStreamed);
}

Task<absl::StatusOr<HttpResponse>> HttpClient::Get(std::string url) const {
  return Fetch({.url = std::move(url)});
}

Task<absl::StatusOr<HttpResponse>> HttpClient::Post(
    std::string url, std::string_view content_type, std::string body) const {
  return Fetch({.method = "POST",
                .url = std::move(url),
                .headers = {{"Content-Type", content_type}},
                .body = std::move(body)});
}

}  // namespace pinwheel
