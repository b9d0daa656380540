// A stream's input: from the transport to the handler or a waiting coroutine.

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/net/stream.h"

namespace pinwheel {
namespace {

// All the streams of a thread can share one buffer, because they read only in
// calls that come directly from the loop, and those never nest.
std::span<char> SharedReadBuffer() {
  using Buffer = std::array<char, size_t{64} << 10>;
  thread_local const auto buffer = std::make_unique<Buffer>();
  return *buffer;
}

}  // namespace

void Stream::ResumeReading(Pauser who) {
  if (std::exchange(paused_, paused_ & ~who) == who) OnInputWanted();
}

bool Stream::WantsInput() const {
  if (closing_) return true;
  if (behind_ && pauses_when_behind_) return false;
  return reader_ != nullptr || (handler_ != nullptr && paused_ == 0);
}

bool Stream::ReadsAhead() const {
  return behind_ && unread().size() < options_->read_ahead;
}

void Stream::CancelRead(const absl::Status& error) {
  if (reader_ != nullptr) reader_->Cancel(error);
}

// To be called when WantsInput may have become true.
void Stream::OnInputWanted() {
  if (phase_ != kOpen) return;
  last_read_ = loop().Now();
  ScheduleTimeoutCheck(Later(last_read_, options_->read_timeout));
  if (read_events_off_ || !unread_buffer_.empty() || read_needs_ == 0 ||
      input_state_ != kFlowing) {
    channel_.RequestResume();
  }
}

// The common case of Advance, inlined into a single stack frame. That is faster
// because the processor mispredicts each return that follows a system call.
[[gnu::flatten]] void Stream::OnReadable() {
  if (phase_ != kOpen || write_needs_ == kReadable ||
      read_needs_ == kWritable) {
    return Advance(kReadable);
  }
  const CallbackGuard guard(*this);
  if (Receive(guard, /*socket_ready=*/true)) FinishOrUpdateInterest();
}

bool Stream::Receive(const CallbackGuard& guard, bool socket_ready) {
  if (!unread_buffer_.empty() && !DeliverUnread(guard)) return false;
  const auto wants_more = [this] { return WantsInput() || ReadsAhead(); };
  if (!wants_more()) {
    read_events_off_ = read_events_off_ || socket_ready;
    return true;
  }
  read_events_off_ = false;
  if (socket_ready) read_needs_ = 0;
  for (int reads = 0;
       read_needs_ == 0 && input_state_ == kFlowing && wants_more(); ++reads) {
    // The socket may never report the remaining input as readable, so reading
    // continues after this iteration's flush.
    if (reads == EventLoop::kMaxIoCallsPerEvent) {
      over_read_budget_ = true;
      channel_.RequestFlush();
      break;
    }
    if (!ReadOnce(guard)) return false;
  }
  return input_state_ == kFlowing || DeliverEnd(guard);
}

[[gnu::always_inline]] inline bool Stream::ReadOnce(
    const CallbackGuard& guard) {
  const std::span<char> buffer = SharedReadBuffer();
  const Transport::Result result = transport_->Read(buffer);
  switch (result.outcome) {
    case Transport::kDone:
      break;
    case Transport::kNeedsRead:
      read_needs_ = kReadable;
      break;
    case Transport::kNeedsWrite:
      read_needs_ = kWritable;
      break;
    case Transport::kFailed:
      FailOutput(transport_->error());
      [[fallthrough]];
    case Transport::kEnded:
      input_state_ = kEnding;
      break;
  }
  // If a write is waiting for input, as it can under TLS, this read may have
  // consumed that input. So try the write again.
  if (write_needs_ == kReadable) {
    write_needs_ = 0;
    channel_.RequestFlush();
  }
  if (result.bytes == 0) return true;
  last_read_ = loop().Now();

  std::string_view bytes(buffer.data(), result.bytes);
  if (unread_buffer_.empty()) {
    if (!Deliver(guard, bytes)) return false;
    if (!bytes.empty()) unread_buffer_ = bytes;
    return true;
  }
  if (unread().size() >= options_->max_unread) {
    Abort(absl::ResourceExhaustedError(
        absl::StrCat("the unread input passed StreamOptions::max_unread, ",
                     options_->max_unread, " bytes")));
    return false;
  }
  // Compact the buffer only when the consumed part is at least as long as the
  // rest. That keeps the total copying linear in the size of a long backlog.
  if (unread_offset_ >= unread().size())
    unread_buffer_.erase(0, std::exchange(unread_offset_, 0));
  unread_buffer_.append(bytes);
  return DeliverUnread(guard);
}

// Leaves in `bytes` what was not taken.
bool Stream::Deliver(const CallbackGuard& guard, std::string_view& bytes) {
  while (!bytes.empty() && WantsInput()) {
    if (closing_) {
      bytes = {};
    } else if (reader_ != nullptr) {
      if (!reader_->Take(bytes)) break;
    } else {
      const StreamHandler* const handler = handler_;
      const size_t taken = handler_->OnData(bytes);
      if (!guard.stream_usable()) return false;
      if (taken == 0 && handler_ == handler && reader_ == nullptr) break;
      bytes = bytes.substr(taken);
    }
    if (!guard.stream_usable()) return false;
  }
  return true;
}

bool Stream::DeliverUnread(const CallbackGuard& guard) {
  std::string_view bytes = unread();
  if (!Deliver(guard, bytes)) return false;
  Skip(unread().size() - bytes.size());
  return true;
}

void Stream::Skip(size_t bytes) {
  unread_offset_ = std::min(unread_offset_ + bytes, unread_buffer_.size());
  const std::string_view rest = unread();
  if (rest.empty()) {
    DropUnread();
  } else if (rest.size() < unread_buffer_.size() / 4) {
    // Shrink the buffer, so that a few leftover bytes do not keep the memory of
    // a long frame allocated.
    std::string(rest).swap(unread_buffer_);
    unread_offset_ = 0;
  }
}

bool Stream::DeliverEnd(const CallbackGuard& guard) {
  if (!WantsInput()) return true;
  if (!error_.ok()) {
    Finish(error_);
    return false;
  }
  while (reader_ != nullptr) {
    const std::string rest(unread());
    DropUnread();
    if (rest.empty() && handler_ == nullptr) input_state_ = kEnded;
    reader_->TakeLast(rest);
    if (!guard.stream_usable()) return false;
    // If the coroutine has started another read, that read gets the end of the
    // input in a later iteration, so that it cannot keep this loop spinning.
    if (rest.empty() && reader_ != nullptr) return true;
  }
  if (input_state_ == kEnded || !WantsInput()) return true;
  input_state_ = kEnded;
  if (!closing_) handler_->OnEnd(unread());
  if (!guard.stream_usable()) return false;
  DropUnread();
  return true;
}

std::string_view Stream::unread() const {
  return std::string_view(unread_buffer_).substr(unread_offset_);
}

void Stream::DropUnread() {
  std::string().swap(unread_buffer_);
  unread_offset_ = 0;
}

}  // namespace pinwheel
