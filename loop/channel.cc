#include "pinwheel/loop/channel.h"

#include <utility>

#include "pinwheel/loop/log.h"

namespace pinwheel {
namespace {

absl::Status SelectorError(int result) {
  return absl::ErrnoToStatus(-result, "cannot watch the descriptor");
}

}  // namespace

// Calls `callback` with the channel that `attachment` identifies, if it is
// still open. If the callback throws, the channel is aborted.
template <typename F>
void Channel::Call(EventLoop& loop, uint64_t attachment, F callback) {
  Channel* channel = loop.channels_.Find(attachment);
  if (channel == nullptr) return;
  try {
    callback(*channel);
  } catch (...) {
    loop.ReportException("an I/O callback");
    if (channel = loop.channels_.Find(attachment); channel == nullptr) return;
    channel->Abort(absl::InternalError(DescribeCurrentException()));
  }
}

absl::Status Channel::Open(Descriptor descriptor, unsigned interest) {
  loop_.CheckThread();
  Close();
  const uint64_t attachment = loop_.channels_.Add(this);
  const int result =
      loop_.selector_->Add(descriptor.get(), interest, attachment);
  if (result < 0) {
    loop_.channels_.Remove(attachment);
    return SelectorError(result);
  }
  descriptor_ = std::move(descriptor);
  attachment_ = attachment;
  interest_ = interest;
  selected_ = true;
  return absl::OkStatus();
}

void Channel::SetInterest(unsigned interest) {
  if (interest == interest_ || !is_open()) return;
  loop_.CheckThread();
  interest_ = interest;
  Selector& selector = *loop_.selector_;
  const int result = std::exchange(selected_, true)
                         ? selector.Modify(fd(), interest, attachment_)
                         : selector.Add(fd(), interest, attachment_);
  if (result == 0) return;
  loop_.Post([&loop = loop_, attachment = attachment_, result] {
    Call(loop, attachment,
         [result](Channel& channel) { channel.Abort(SelectorError(result)); });
  });
}

void Channel::RequestFlush() {
  if (!is_open() || std::exchange(flush_requested_, true)) return;
  loop_.PostTail([&loop = loop_, attachment = attachment_] {
    Call(loop, attachment, [](Channel& channel) {
      channel.flush_requested_ = false;
      channel.handler_.OnFlush();
    });
  });
}

void Channel::RequestResume() {
  if (!is_open() || std::exchange(resume_requested_, true)) return;
  loop_.PostLast([&loop = loop_, attachment = attachment_] {
    Call(loop, attachment, [](Channel& channel) {
      channel.resume_requested_ = false;
      channel.handler_.OnResume();
    });
  });
}

Descriptor Channel::Release() {
  if (!is_open()) return {};
  loop_.CheckThread();
  if (selected_) loop_.selector_->Remove(fd());
  loop_.channels_.Remove(attachment_);
  interest_ = 0;
  flush_requested_ = false;
  resume_requested_ = false;
  return std::move(descriptor_);
}

void Channel::Abort(const absl::Status& cause) {
  EventLoop& loop = loop_;
  Close();
  try {
    handler_.OnAborted(cause);
  } catch (...) {
    loop.ReportException("an I/O callback");
  }
}

void Channel::Dispatch(EventLoop& loop, Selector::Event event) {
  if ((event.events & (kWritable | kHangup)) != 0) {
    Call(loop, event.attachment, [&](Channel& channel) {
      if ((channel.interest_ & kWritable) != 0) {
        channel.handler_.OnWritable();
      } else if (channel.interest_ == 0 && (event.events & kHangup) != 0) {
        loop.selector_->Remove(channel.fd());
        channel.selected_ = false;
        channel.handler_.OnHangup();
      }
    });
  }
  if ((event.events & (kReadable | kHangup)) != 0) {
    Call(loop, event.attachment, [](Channel& channel) {
      if ((channel.interest_ & kReadable) != 0) channel.handler_.OnReadable();
    });
  }
}

}  // namespace pinwheel
