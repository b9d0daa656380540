// One TCP or Unix connection on a loop. It needs no actor.
//
// A StreamHandler gets input as views of a buffer that the thread shares:
//
//   size_t OnData(std::string_view bytes) override {
//     stream_.Write(bytes);
//     return bytes.size();
//   }
//   void OnEnd(std::string_view) override { stream_.Close(); }
//
// A coroutine needs no handler:
//
//   Stream stream(loop);
//   stream.Open(std::move(socket));
//   stream.Write("PING\n");
//   absl::StatusOr<std::string> reply = co_await stream.Read(lines);
//
// Writes are gathered, and sent once per iteration. An idle stream holds no
// buffer.

#ifndef PINWHEEL_NET_STREAM_H_
#define PINWHEEL_NET_STREAM_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "pinwheel/loop/channel.h"
#include "pinwheel/loop/timer.h"
#include "pinwheel/net/codec.h"
#include "pinwheel/net/internal/output_queue.h"
#include "pinwheel/net/internal/stream_awaiters.h"
#include "pinwheel/net/socket.h"
#include "pinwheel/net/stream_options.h"
#include "pinwheel/net/transport.h"

namespace pinwheel {

// Each method is called directly from the loop, never from within a call to the
// stream, and may close or destroy the stream.
class StreamHandler {
 public:
  // The transport's handshake, if it has one, is done.
  virtual void OnOpen() {}
  // Returns how many bytes it has taken. The rest is offered again: at once if
  // it took some, and otherwise when more has arrived or reading resumes.
  virtual size_t OnData(std::string_view bytes) = 0;
  // The peer will send no more, but may still be reading. `rest` is the input
  // that OnData has left.
  virtual void OnEnd(std::string_view rest) = 0;
  // The unsent output has fallen to StreamOptions::low_water, after having
  // passed high_water.
  virtual void OnCaughtUp() {}
  // The last call. OK means that the stream ended in good order.
  virtual void OnClosed(const absl::Status& status) = 0;

 protected:
  ~StreamHandler() = default;
};

// It belongs to its loop's thread, and serves one connection.
class Stream final : IoHandler, TimerBase {
 public:
  explicit Stream(EventLoop& loop, StreamHandler* handler = nullptr);
  // Closes at once, with no call to the handler. If output is unsent, the peer
  // sees a reset. Whatever awaits the stream gets kCancelled.
  ~Stream();

  // If opening fails, the error is reported through OnClosed, like any other.
  void Open(Socket socket, const StreamOptions& options = {});
  // Like Open, but many streams can share one copy of the options.
  void OpenShared(Socket socket, std::shared_ptr<const StreamOptions> options);
  // The next callback goes to `handler`. This may be called from within OnData.
  void SetHandler(StreamHandler* handler);

  // Queues bytes for sending. It may be called before Open, and does nothing
  // unless writable() is true.
  void Write(std::string_view bytes);
  // The same without a copy, for bytes that are long or go to many streams.
  void WriteShared(std::shared_ptr<const std::string> bytes);
  // Queues one frame, unless the codec refuses it.
  absl::Status Write(Codec& codec, std::string_view payload);

  // Pausing stops calls of OnData and OnEnd, and TCP's flow control then slows
  // the peer. A connection actor and its user pause independently, and reading
  // resumes only when neither has it paused.
  enum Pauser : uint8_t { kUser = 1, kActor = 2 };
  void PauseReading(Pauser who = kUser) { paused_ |= who; }
  void ResumeReading(Pauser who = kUser);
  // Whether the handler would be given input now.
  bool delivering() const {
    return is_open() && !closing_ && reader_ == nullptr && WantsInput();
  }
  // Input that has been read from the socket but not consumed. A handler that
  // has paused reading may consume some of it with Skip, but not from within a
  // callback of the stream.
  std::string_view unread() const;
  void Skip(size_t bytes);

  // Half-close: ends the output after what is queued. The stream closes once
  // the input has ended too.
  void ShutdownWrite();
  // Ends the output likewise, discards further input, and closes when the peer
  // has everything or `close_timeout` passes with no progress.
  void Close();
  // Drops unsent output and resets the connection. OnClosed gets `cause`.
  void Abort(absl::Status cause);
  // Like Close, for an owner that cannot wait for the stream to finish. The
  // loop owns the stream until it has closed.
  static void CloseInBackground(std::unique_ptr<Stream> stream);

  // Each of these is for `co_await`. Cancelling one loses no data.

  // Gives StatusOr<std::string>: the next frame or, without a codec, whatever
  // has arrived. At the end of the input it gives kOutOfRange. A waiting read
  // gets input before the handler does, and ignores PauseReading, but it does
  // obey StreamOptions::pause_when_behind. Only one read may wait at a time.
  internal::StreamRead Read() { return {*this, nullptr}; }
  internal::StreamRead Read(Codec& codec) { return {*this, &codec}; }
  // Ends the read that is waiting, if one is, with this error.
  void CancelRead(const absl::Status& error);
  // Each gives a Status. Opened waits until the handshake is done, CaughtUp
  // until behind() is false, and Closed until the stream has closed.
  internal::StreamWait Opened() { return {*this, Until::kOpened}; }
  internal::StreamWait CaughtUp() { return {*this, Until::kCaughtUp}; }
  internal::StreamWait Closed() { return {*this, Until::kClosed}; }

  // Whether the output has neither been ended nor failed.
  bool writable() const { return output_state_ == kFlowing; }
  // Whether too much output is unsent. See StreamOptions::high_water.
  bool behind() const { return behind_; }
  // Whether it has opened, and any handshake is done, and it has not closed.
  bool is_open() const { return phase_ == kOpen; }
  bool closed() const { return phase_ == kClosed; }
  size_t unsent() const { return output_.size(); }
  // The first failure, if there has been one.
  const absl::Status& error() const { return error_; }
  // Null before Open.
  Transport* transport() const { return transport_.get(); }
  // These ask the system, and give no address once the stream has closed.
  SocketAddress local_address() const;
  SocketAddress peer_address() const;
  using TimerBase::loop;

 private:
  friend class internal::StreamRead;
  friend class internal::StreamWait;

  using Until = internal::StreamWait::Until;
  class CallbackGuard;

  enum Phase : uint8_t { kUnopened, kHandshaking, kOpen, kClosed };
  // The input is kEnding from when the transport reports its end until the
  // handler or the waiting read has been told. The output is kEnding from
  // ShutdownWrite until the transport has been shut down.
  enum Direction : uint8_t { kFlowing, kEnding, kEnded };
  // Bits for the argument of Advance, in addition to kReadable and kWritable.
  enum AdvanceReason : uint8_t { kFlush = 8, kResume = 16 };

  void OnReadable() override;
  void OnWritable() override { Advance(kWritable); }
  void OnFlush() override;
  void OnResume() override { Advance(kResume); }
  void OnHangup() override;
  void OnAborted(const absl::Status& cause) override { Finish(cause); }
  void OnTimer() override;

  // Each method that takes a CallbackGuard returns false if the stream has been
  // closed or destroyed, and its caller must then return without using the
  // stream. Handshake also returns false while the handshake is unfinished.
  void Advance(unsigned reasons);
  bool Handshake(const CallbackGuard& guard);
  void FinishOrUpdateInterest();

  // Input, in stream_input.cc.
  bool WantsInput() const;
  bool ReadsAhead() const;
  void OnInputWanted();
  bool Receive(const CallbackGuard& guard, bool socket_ready);
  bool ReadOnce(const CallbackGuard& guard);
  bool Deliver(const CallbackGuard& guard, std::string_view& bytes);
  bool DeliverUnread(const CallbackGuard& guard);
  bool DeliverEnd(const CallbackGuard& guard);
  unsigned read_interest() const {
    return read_needs_ == kWritable ? kWritable : kReadable;
  }
  void DropUnread();

  // Output, in stream_output.cc.
  bool AdmitWrite();
  void OnOutputQueued();
  bool Flush(const CallbackGuard& guard);
  size_t HandleWriteResult(Transport::Result result);

  // The end of the connection, and timeouts.
  void FailOutput(const absl::Status& cause);
  void Finish(const absl::Status& status, bool reset = false);
  void WakeWaiters();
  void CheckTimeouts();
  void ScheduleTimeoutCheck(TimePoint due);
  bool Linger();

  Channel channel_;
  StreamHandler* handler_;
  std::unique_ptr<Transport> transport_;
  internal::StreamRead* reader_ = nullptr;
  CallbackGuard* guard_ = nullptr;
  internal::OutputQueue output_;

  Phase phase_ = kUnopened;
  Direction input_state_ = kFlowing;
  Direction output_state_ = kFlowing;
  // What the transport waits for: kReadable, kWritable or nothing.
  uint8_t read_needs_ = kReadable;
  uint8_t write_needs_ = 0;
  // The transport may hold output although the queue has none.
  bool write_unfinished_ = false;
  uint8_t paused_ = 0;
  // Whether the stream has stopped watching for input. That happens only when
  // input arrives during a pause, so a short pause usually needs no system
  // call.
  bool read_events_off_ = false;
  bool over_read_budget_ = false;
  bool behind_ = false;
  bool pauses_when_behind_ = false;
  bool closing_ = false;
  int unacknowledged_ = 0;

  // Input that nothing has consumed yet. It begins at `unread_offset_`.
  std::string unread_buffer_;
  size_t unread_offset_ = 0;
  TimePoint last_read_;
  TimePoint last_write_;
  std::shared_ptr<const StreamOptions> options_;

  absl::Status error_;
  IntrusiveList<internal::StreamWait> waiters_;
  std::shared_ptr<void> permit_;
};

// Lives on the stack during one call from the loop, so that the stream's code
// can find out whether a callback has closed or destroyed the stream.
class Stream::CallbackGuard {
 public:
  explicit CallbackGuard(Stream& stream) : stream_(&stream) {
    stream.guard_ = this;
  }
  CallbackGuard(const CallbackGuard&) = delete;
  CallbackGuard& operator=(const CallbackGuard&) = delete;
  ~CallbackGuard() {
    if (stream_ != nullptr) stream_->guard_ = nullptr;
  }

  bool stream_usable() const {
    return stream_ != nullptr && !stream_->closed();
  }
  void OnStreamDestroyed() { stream_ = nullptr; }

 private:
  Stream* stream_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_NET_STREAM_H_
