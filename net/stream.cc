// Opening and closing a stream, and its timeouts.

#include "pinwheel/net/stream.h"

#include <algorithm>
#include <utility>

#include "pinwheel/loop/log.h"
#include "pinwheel/loop/task.h"

namespace pinwheel {
namespace {

// How often a closing stream asks whether the peer has all of its output.
constexpr Duration kLingerInterval = std::chrono::milliseconds(250);
// How long a closing stream keeps discarding input from a peer that is still
// sending, once that peer has all of the output.
constexpr Duration kLongestDiscard = std::chrono::seconds(5);

// The options of a stream that is not open yet. The pointer has no control
// block, so copying it does not touch a shared reference count.
std::shared_ptr<const StreamOptions> DefaultOptions() {
  static const auto* const options = new StreamOptions;
  return {std::shared_ptr<void>(), options};
}

}  // namespace

Stream::Stream(EventLoop& loop, StreamHandler* handler)
    : TimerBase(loop),
      channel_(loop, *this),
      handler_(handler),
      options_(DefaultOptions()) {}

Stream::~Stream() {
  if (guard_ != nullptr) guard_->OnStreamDestroyed();
  if (!closed()) Finish(absl::CancelledError("the stream was destroyed"));
}

void Stream::Open(Socket socket, const StreamOptions& options) {
  OpenShared(std::move(socket), std::make_shared<StreamOptions>(options));
}

void Stream::OpenShared(Socket socket,
                        std::shared_ptr<const StreamOptions> shared_options) {
  if (closed()) return;
  if (phase_ != kUnopened) FatalError("a Stream can be opened only once");
  phase_ = kHandshaking;
  options_ = std::move(shared_options);
  const StreamOptions& options = *options_;
  pauses_when_behind_ = options.pause_when_behind.value_or(!socket.outgoing);
  last_read_ = last_write_ = loop().Now();
  // A handshake may also read the data that follows it. The socket would not
  // report that data as readable, so the first read must not wait for an event.
  if (options.transport) read_needs_ = 0;

  absl::StatusOr<std::unique_ptr<Transport>> transport =
      options.transport ? options.transport(socket)
                        : std::make_unique<Transport>(socket);
  if (!transport.ok()) return Finish(transport.status());
  transport_ = *std::move(transport);
  transport_->stats_ = &loop().mutable_stats();
  transport_->stats_->connections_opened.Add(1);
  permit_ = std::move(socket.permit);
  const absl::Status opened =
      channel_.Open(std::move(socket.descriptor), kReadable);
  if (!opened.ok()) return Finish(opened);
  channel_.RequestResume();
}

void Stream::SetHandler(StreamHandler* handler) {
  handler_ = handler;
  OnInputWanted();
}

SocketAddress Stream::local_address() const {
  return loop().platform().LocalAddress(channel_.fd());
}

SocketAddress Stream::peer_address() const {
  return loop().platform().PeerAddress(channel_.fd());
}

void Stream::Advance(unsigned reasons) {
  const CallbackGuard guard(*this);
  if (phase_ == kHandshaking) [[unlikely]] {
    if (!Handshake(guard)) return;
    reasons = kResume;
  }
  const unsigned flush_on = write_needs_ != 0 ? write_needs_ : unsigned{kFlush};
  if ((reasons & flush_on) != 0 && !Flush(guard)) return;
  const bool socket_ready = (reasons & read_interest()) != 0;
  if (socket_ready || (reasons & kResume) != 0 ||
      std::exchange(over_read_budget_, false)) {
    if (!Receive(guard, socket_ready)) return;
  }
  FinishOrUpdateInterest();
}

bool Stream::Handshake(const CallbackGuard& guard) {
  const Transport::Outcome outcome = transport_->Handshake().outcome;
  if (outcome == Transport::kFailed) {
    Finish(transport_->error());
    return false;
  }
  if (outcome != Transport::kDone) {
    channel_.SetInterest(outcome == Transport::kNeedsRead ? kReadable
                                                          : kWritable);
    CheckTimeouts();
    return false;
  }
  phase_ = kOpen;
  last_read_ = last_write_ = loop().Now();
  if (!output_.empty() || !writable()) channel_.RequestFlush();
  CheckTimeouts();
  WakeWaiters();
  if (handler_ != nullptr && !closed()) handler_->OnOpen();
  return guard.stream_usable();
}

// Closes the stream if both directions have ended. Otherwise tells the channel
// which events the stream is now waiting for.
void Stream::FinishOrUpdateInterest() {
  if (input_state_ == kEnded && output_state_ == kEnded) return Finish(error_);
  const bool reads = input_state_ == kFlowing && !read_events_off_;
  channel_.SetInterest(write_needs_ | (reads ? read_interest() : 0));
}

void Stream::ShutdownWrite() {
  if (!writable()) return;
  output_state_ = kEnding;
  channel_.RequestFlush();
}

void Stream::Close() {
  if (closed() || std::exchange(closing_, true)) return;
  if (!error_.ok()) return Finish(error_);
  ShutdownWrite();
  WakeWaiters();
  if (phase_ != kOpen) return;
  last_write_ = loop().Now();
  OnInputWanted();
  ScheduleTimeoutCheck(
      Later(loop().Now(), std::min(kLingerInterval, options_->close_timeout)));
}

void Stream::Abort(absl::Status cause) {
  if (cause.ok()) cause = absl::AbortedError("the connection was aborted");
  Finish(cause, /*reset=*/true);
}

void Stream::CloseInBackground(std::unique_ptr<Stream> stream) {
  if (stream->phase_ == kUnopened || stream->closed()) return;
  stream->handler_ = nullptr;
  stream->Close();
  EventLoop& loop = stream->loop();
  loop.Start([stream = std::move(stream)]() -> Task<> {
    (co_await stream->Closed()).IgnoreError();
  });
}

// The channel calls this only while the stream waits for no event: reading is
// paused or has ended, and no output is waiting for the socket.
void Stream::OnHangup() {
  const int error = loop().platform().TakeError(channel_.fd());
  // Without an error the peer has merely closed, which the next read or write
  // will find.
  if (error == 0) return;
  FailOutput(internal::SocketStatus(error));
  FinishOrUpdateInterest();
}

// Records the error and drops the output. The stream stays open, because input
// that the peer has already sent can still be delivered.
void Stream::FailOutput(const absl::Status& cause) {
  error_.Update(cause);
  output_.Clear();
  output_state_ = kEnded;
  write_needs_ = 0;
  write_unfinished_ = false;
  behind_ = false;
  last_write_ = loop().Now();
  ScheduleTimeoutCheck(Later(last_write_, options_->close_timeout));
  WakeWaiters();
  channel_.RequestResume();
}

void Stream::Finish(const absl::Status& status, bool reset) {
  if (closed()) return;
  // Reset the connection if output is unsent. After an ordinary close, the peer
  // would take the truncated output for the whole of it.
  if ((reset || write_unfinished_ || !output_.empty()) && channel_.is_open()) {
    const linger at_once = {.l_onoff = 1, .l_linger = 0};
    loop().platform().SetOption(channel_.fd(), SOL_SOCKET, SO_LINGER, &at_once,
                                sizeof(at_once));
  }
  phase_ = kClosed;
  error_.Update(status);
  output_.Clear();
  output_state_ = kEnded;
  behind_ = false;
  channel_.Close();
  if (transport_ != nullptr) transport_->stats_->connections_closed.Add(1);
  permit_ = nullptr;
  WakeWaiters();
  // OnTimer calls the handler's OnClosed, so that it is never called from
  // within a call to the stream.
  StartAt(loop().Now());
}

void Stream::WakeWaiters() {
  if (reader_ != nullptr) reader_->WakeIfNoMoreInput();
  for (internal::StreamWait* waiter = waiters_.front(); waiter != nullptr;) {
    std::exchange(waiter, waiters_.After(*waiter))->WakeIfDone();
  }
}

void Stream::OnTimer() {
  if (!closed()) return CheckTimeouts();
  DropUnread();
  if (handler_ != nullptr) handler_->OnClosed(absl::Status(error_));
}

// To keep reads and writes cheap, they only record the time and do not restart
// a timer. A single timer is set for the earliest moment at which a timeout
// could expire. This function then closes the stream, or sets the timer again.
void Stream::CheckTimeouts() {
  const auto check = [this](TimePoint since, Duration timeout,
                            const char* what) {
    const TimePoint due = Later(since, timeout);
    if (due > loop().Now()) return ScheduleTimeoutCheck(due);
    Finish(absl::DeadlineExceededError(what + ToString(timeout)));
  };
  if (phase_ == kHandshaking) {
    return check(last_write_, options_->handshake_timeout,
                 "the handshake did not finish in ");
  }
  if (closing_ && Linger()) {
    return check(last_write_, options_->close_timeout,
                 "the peer took none of the remaining output for ");
  }
  const TimePoint last_activity = std::max(last_read_, last_write_);
  if (!error_.ok()) return check(last_activity, options_->close_timeout, "");

  check(last_activity, options_->idle_timeout, "the connection was idle for ");
  if (WantsInput() && input_state_ == kFlowing) {
    check(last_read_, options_->read_timeout, "nothing arrived for ");
  }
  if (write_needs_ != 0) {
    check(last_write_, options_->write_timeout, "the peer took no output for ");
  }
}

void Stream::ScheduleTimeoutCheck(TimePoint due) {
  if (due == TimePoint::max() || closed()) return;
  if (!pending() || due < deadline) StartAt(due);
}

// Closing a socket while the peer is still sending resets the connection, which
// destroys output that is in transit. So a closing stream waits until the peer
// has closed too or has acknowledged everything. It waits a little longer for a
// peer that is in the middle of sending, because a peer whose write fails may
// never read the last output. Returns whether the stream is still waiting.
bool Stream::Linger() {
  const int unacknowledged =
      loop().platform().UnacknowledgedBytes(channel_.fd());
  const bool peer_is_sending = loop().Now() - last_read_ < kLingerInterval &&
                               loop().Now() - last_write_ < kLongestDiscard;
  if (unacknowledged <= 0 && output_state_ == kEnded && !peer_is_sending) {
    Finish(error_);
    return false;
  }
  if (std::exchange(unacknowledged_, unacknowledged) > unacknowledged) {
    last_write_ = loop().Now();
  }
  ScheduleTimeoutCheck(Later(loop().Now(), kLingerInterval));
  return true;
}

}  // namespace pinwheel
