#include "pinwheel/net/connection.h"

#include <functional>

#include "absl/strings/str_cat.h"
#include "pinwheel/loop/log.h"

namespace pinwheel {
namespace {

absl::Status Draining() {
  return absl::OutOfRangeError("the connection is being drained");
}

}  // namespace

ConnectionBase::ConnectionBase() { NewStream(); }

ConnectionBase::~ConnectionBase() {
  Stream::CloseInBackground(std::move(stream_));
}

void ConnectionBase::NewStream() {
  stream_ = std::make_unique<Stream>(loop(), &adapter_);
  closed_ = false;
}

template <typename F>
void ConnectionBase::RunOrQueue(F turn) {
  if (queued_turns_ != 0 || !TryRunNow(std::ref(turn))) Queue(std::move(turn));
}

template <typename F>
void ConnectionBase::Queue(F turn) {
  ++queued_turns_;
  RunInTurn([this, turn = std::move(turn)] {
    --queued_turns_;
    turn();
  });
}

void ConnectionBase::StreamAdapter::OnOpen() {
  ConnectionBase& self = actor;
  self.running_ = self.defines_run_;
  if (self.defines_run_) self.stream_->PauseReading(Stream::kActor);
  self.RunOrQueue([&self] {
    self.CallHook(Hook::kOpen, {});
    if (self.defines_run_)
      self.Queue([&self] { self.CallHook(Hook::kRun, {}); });
  });
}

size_t ConnectionBase::StreamAdapter::OnData(std::string_view bytes) {
  size_t taken = 0;
  if (actor.queued_turns_ != 0 ||
      !Feed([&] { taken = actor.TakeInput(bytes); })) [[unlikely]] {
    actor.stream_->PauseReading(Stream::kActor);
    ResumeLater();
  }
  return taken;
}

void ConnectionBase::StreamAdapter::ResumeInput() {
  if (actor.input_over_) return;
  Stream& stream = *actor.stream_;
  stream.ResumeReading(Stream::kActor);
  if (!stream.delivering() || stream.unread().empty()) return;
  stream.Skip(actor.TakeInput(stream.unread()));
}

void ConnectionBase::StreamAdapter::OnEnd(std::string_view rest) {
  ConnectionBase& self = actor;
  if (self.defines_run_) return;
  if (!rest.empty()) {
    ++self.queued_turns_;
    Enqueue([&self, last = std::string(rest)] {
      --self.queued_turns_;
      self.TakeLastInput(last);
    });
  }
  self.RunOrQueue([&self] { self.CallHook(Hook::kEnd, {}); });
}

void ConnectionBase::StreamAdapter::OnCaughtUp() {
  actor.RunOrQueue([&self = actor] { self.CallHook(Hook::kCaughtUp, {}); });
}

void ConnectionBase::StreamAdapter::OnClosed(const absl::Status& status) {
  actor.RunOrQueue([&self = actor, status] {
    self.CallHook(Hook::kClosed, status);
    self.Queue([&self] {
      self.closed_ = true;
      self.changed_.Set();
      self.StopIfOver();
    });
  });
}

void ConnectionBase::OnEnd() { outgoing_ ? stream_->Close() : self().Drain(); }

void ConnectionBase::OnBadInput(const absl::Status& error) {
  Log(Severity::kWarning,
      absl::StrCat("closing the connection with ",
                   stream_->peer_address().ToString(), ": ", error.message()));
}

void ConnectionBase::RefuseInput(const absl::Status& error) {
  stream_->PauseReading();
  CallHook(Hook::kBadInput, error);
  Queue([this] { stream_->Close(); });
}

void ConnectionBase::Close() {
  StopDialing();
  stream_->Close();
}

Task<absl::StatusOr<std::string>> ConnectionBase::ReadWith(Codec& codec) {
  // A handler that holds the turn must not wait here, since the callback could
  // not run. So only a read from a task is held back by congestion.
  if (!input_over_ && congested() && !holds_turn()) {
    changed_.Reset();
    WhenUncongested([this] { changed_.Set(); });
    co_await changed_.Wait();
  }
  if (input_over_) co_return Draining();
  absl::StatusOr<std::string> frame = co_await stream_->Read(codec);
  // The stream treats its input as ended only once it has told its handler too,
  // which it does not do while it is paused.
  if (defines_run_ && !input_over_ && absl::IsOutOfRange(frame.status())) {
    stream_->ResumeReading(Stream::kActor);
  }
  co_return frame;
}

void ConnectionBase::EndRun() {
  running_ = false;
  changed_.Set();
  stream_->Close();
  if (closed_) Queue([this] { StopIfOver(); });
}

void ConnectionBase::StopIfOver() {
  if (!closed_ || running_ || DialAgain()) return;
  // A client that vanishes is no fault of the server's.
  const absl::Status& error = stream_->error();
  if (outgoing_ && !error.ok() && !absl::IsCancelled(error)) return Fail(error);
  if (!drain_is_closing_) Stop();
}

// A client goes on reading, since its tasks may be waiting for replies.
Task<> ConnectionBase::OnBaseDrain() {
  StopDialing();
  if (defines_run_ || !outgoing_) {
    input_over_ = true;
    stream_->PauseReading(Stream::kActor);
  }
  if (defines_run_) stream_->CancelRead(Draining());
  changed_.Set();
  while (running_) {
    changed_.Reset();
    co_await changed_.Wait();
  }
  WhenDrained([this] { return CloseAndWait(); });
}

Task<> ConnectionBase::CloseAndWait() {
  drain_is_closing_ = true;
  Close();
  // A client may yet connect to send its output, and then starts Run.
  while (!closed_ || running_) {
    changed_.Reset();
    co_await changed_.Wait();
  }
}

}  // namespace pinwheel
