// A stream's output: from Write, through the queue, to the transport.

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/net/stream.h"

namespace pinwheel {
namespace {

constexpr size_t kPiecesPerWrite = 128;
// From this size, a copy costs more than the system call that it might save.
constexpr size_t kDirectWriteBytes = size_t{32} << 10;

}  // namespace

void Stream::Write(std::string_view bytes) {
  if (!AdmitWrite()) return;
  if (bytes.size() >= kDirectWriteBytes && output_.empty() && phase_ == kOpen &&
      write_needs_ == 0) {
    const iovec piece = {const_cast<char*>(bytes.data()), bytes.size()};
    bytes.remove_prefix(HandleWriteResult(transport_->Write({&piece, 1})));
    if (!writable()) return;
  }
  output_.Append(bytes);
  OnOutputQueued();
}

void Stream::WriteShared(std::shared_ptr<const std::string> bytes) {
  if (!AdmitWrite()) return;
  output_.Append(std::move(bytes));
  OnOutputQueued();
}

absl::Status Stream::Write(Codec& codec, std::string_view payload) {
  return codec.Encode(payload,
                      [this](std::string_view bytes) { Write(bytes); });
}

bool Stream::AdmitWrite() {
  if (output_.size() >= options_->max_unsent) [[unlikely]] {
    Abort(absl::ResourceExhaustedError(
        absl::StrCat("the peer is behind by StreamOptions::max_unsent, ",
                     options_->max_unsent, " bytes")));
  }
  return writable();
}

void Stream::OnOutputQueued() {
  if (output_.size() > options_->high_water && !std::exchange(behind_, true) &&
      ReadsAhead()) {
    OnInputWanted();
  }
  channel_.RequestFlush();
}

// The common case of Advance, inlined for the same reason as in OnReadable.
[[gnu::flatten]] void Stream::OnFlush() {
  if (phase_ != kOpen || write_needs_ != 0 || over_read_budget_) {
    return Advance(kFlush);
  }
  const CallbackGuard guard(*this);
  if (Flush(guard)) FinishOrUpdateInterest();
}

bool Stream::Flush(const CallbackGuard& guard) {
  write_needs_ = 0;
  for (int writes = 0;
       write_needs_ == 0 && (write_unfinished_ || !output_.empty()); ++writes) {
    if (writes == EventLoop::kMaxIoCallsPerEvent) {
      write_needs_ = kWritable;
      break;
    }
    std::array<iovec, kPiecesPerWrite> pieces;
    output_.Consume(HandleWriteResult(transport_->Write(output_.Peek(pieces))));
  }
  if (output_state_ == kEnding && write_needs_ == 0) {
    HandleWriteResult(transport_->Shutdown());
    if (write_needs_ == 0) output_state_ = kEnded;
  }
  if (behind_ &&
      output_.size() <= std::min(options_->low_water, options_->high_water)) {
    behind_ = false;
    if (pauses_when_behind_) OnInputWanted();
    WakeWaiters();
    if (handler_ != nullptr) handler_->OnCaughtUp();
  }
  return guard.stream_usable();
}

// Updates the stream's state after a write or a shutdown, and returns how many
// bytes the transport has accepted.
size_t Stream::HandleWriteResult(Transport::Result result) {
  if (result.outcome == Transport::kFailed) {
    FailOutput(transport_->error());
    return 0;
  }
  const bool waited =
      std::exchange(write_unfinished_, result.outcome != Transport::kDone);
  if (result.bytes != 0 || !waited) last_write_ = loop().Now();
  if (write_unfinished_) {
    write_needs_ =
        result.outcome == Transport::kNeedsRead ? kReadable : kWritable;
    ScheduleTimeoutCheck(Later(last_write_, options_->write_timeout));
  }
  return result.bytes;
}

}  // namespace pinwheel
