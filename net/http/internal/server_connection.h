// One connection of an HTTP server. It needs a loop, but no actor.
//
// Requests are answered one at a time, in order. A handler that is not a
// coroutine runs within the call that delivers its request. A task is started
// only for a coroutine handler, a streamed response or an upgrade.

#ifndef PINWHEEL_NET_HTTP_INTERNAL_SERVER_CONNECTION_H_
#define PINWHEEL_NET_HTTP_INTERNAL_SERVER_CONNECTION_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "pinwheel/loop/timer.h"
#include "pinwheel/net/http/internal/exchange.h"
#include "pinwheel/net/http/internal/upload.h"
#include "pinwheel/net/stream.h"

namespace pinwheel::internal::http {

class ServerConnection final : StreamHandler, TimerBase {
 public:
  class Owner {
   public:
    // Must either call `handlers` immediately, on the owner's behalf, or call
    // PauseRequests if the owner cannot run them now.
    virtual void RunHandlers(absl::FunctionRef<void()> handlers) = 0;
    // Must start the task before returning. If the task is still running when
    // the connection is to be destroyed, the owner must cancel it first.
    virtual void StartTask(absl::AnyInvocable<Task<>()> make_task) = 0;
    // Called directly from the loop when the connection has ended. It may
    // destroy the connection.
    virtual void OnFinished() = 0;

   protected:
    ~Owner() = default;
  };

  ServerConnection(EventLoop& loop, Owner& owner,
                   std::shared_ptr<const ServerConfig> config, Socket socket);
  ~ServerConnection();

  // Takes no further request until ResumeRequests.
  void PauseRequests();
  void ResumeRequests();
  // Closes after the response that is under way, if one is.
  void Drain();

 private:
  enum Awaited : uint8_t { kNothing, kRequest, kHead, kBody, kFinish };

  void OnOpen() override;
  size_t OnData(std::string_view bytes) override;
  void OnEnd(std::string_view rest) override;
  void OnClosed(const absl::Status& status) override;
  void OnTimer() override;

  bool takes_requests() const;
  void Consume(std::string_view& input);
  bool ReadHead(std::string_view& input);
  bool ReadBody(std::string_view& input);
  void Dispatch();
  HttpResponse CallPlainHandler();
  Task<> RunTask(std::optional<HttpResponse> response);
  Task<> Respond(std::optional<HttpResponse> response);
  void Upgrade(std::shared_ptr<HttpUpgrade> upgrade);
  void Write(HttpResponse& response, HttpWriter& writer);
  void EndExchange();
  bool Refuse(const HttpError& error);
  void SetTimeoutFor(Awaited what);

  Owner& owner_;
  std::shared_ptr<const ServerConfig> config_;
  // Null once another protocol has taken over.
  std::unique_ptr<Stream> stream_;
  std::shared_ptr<const HttpPeer> peer_;
  HttpParser parser_;
  // Null between requests.
  std::unique_ptr<Exchange> exchange_;
  std::shared_ptr<Upload> upload_;
  TimePoint due_;
  Awaited awaited_ = kNothing;
  // Whether a task is producing the current response.
  bool busy_ = false;
  bool held_ = false;
  bool draining_ = false;
};

}  // namespace pinwheel::internal::http

#endif  // PINWHEEL_NET_HTTP_INTERNAL_SERVER_CONNECTION_H_
