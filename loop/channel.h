// A descriptor that is registered with a loop's selector.
//
//   class Reader : IoHandler {
//     void OnReadable() override { ... channel_.fd() ... }
//     Channel channel_{loop, *this};
//   };
//   channel_.Open(std::move(descriptor), kReadable);

#ifndef PINWHEEL_LOOP_CHANNEL_H_
#define PINWHEEL_LOOP_CHANNEL_H_

#include <cstdint>

#include "absl/status/status.h"
#include "pinwheel/loop/descriptor.h"
#include "pinwheel/loop/event_loop.h"

namespace pinwheel {

// Any of these may close or destroy the channel. Within one event, OnWritable
// comes before OnReadable, and is the last call if it closes the channel.
class IoHandler {
 public:
  // Also called on an error or hang-up, which the read or write then reports.
  // Do at most EventLoop::kMaxIoCallsPerEvent calls; the event will recur.
  virtual void OnWritable() {}
  virtual void OnReadable() {}
  // An error or hang-up while the interest is empty. It is reported once.
  // Unread data can still be read, after asking for kReadable.
  virtual void OnHangup() {}
  // See Channel::RequestFlush.
  virtual void OnFlush() {}
  // See Channel::RequestResume.
  virtual void OnResume() {}
  // The loop has closed the channel, because a callback threw or the selector
  // refused the descriptor.
  virtual void OnAborted(const absl::Status& /*cause*/) {}

 protected:
  ~IoHandler() = default;
};

// It belongs to its loop's thread, and keeps the loop alive while it is open.
// An event that was polled before it closed is dropped.
class Channel {
 public:
  Channel(EventLoop& loop, IoHandler& handler)
      : loop_(loop), handler_(handler) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { Close(); }

  // Replaces any descriptor that the channel had. `interest` is a set of
  // kReadable and kWritable.
  absl::Status Open(Descriptor descriptor, unsigned interest);
  void SetInterest(unsigned interest);
  // Has OnFlush called once, in this iteration's tail phase.
  void RequestFlush();
  // Has OnResume called once, from the back of the local queue. It is for work
  // that no event will announce, such as input that has been read already.
  void RequestResume();

  // Unregisters the descriptor without closing it, say to move it to another
  // loop.
  Descriptor Release();
  void Close() { Release(); }

  bool is_open() const { return descriptor_.valid(); }
  int fd() const { return descriptor_.get(); }
  unsigned interest() const { return interest_; }
  EventLoop& loop() const { return loop_; }

 private:
  friend class EventLoop;

  static void Dispatch(EventLoop& loop, Selector::Event event);
  template <typename F>
  static void Call(EventLoop& loop, uint64_t attachment, F callback);
  void Abort(const absl::Status& cause);

  EventLoop& loop_;
  IoHandler& handler_;
  Descriptor descriptor_;
  uint64_t attachment_ = 0;
  uint8_t interest_ = 0;
  // A hang-up would be reported for ever, so an idle descriptor that has one
  // leaves the selector until it has an interest again.
  bool selected_ = false;
  bool flush_requested_ = false;
  bool resume_requested_ = false;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_CHANNEL_H_
