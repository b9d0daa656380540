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

// A channel's callbacks. Any of them may close or destroy the channel. Within
// one event, OnWritable comes before OnReadable, and if OnWritable closes the
// channel, OnReadable is not called.
class IoHandler {
 public:
  // These two are also called on an error or hang-up, which the read or write
  // then reports. Make at most EventLoop::kMaxIoCallsPerEvent system calls in
  // each: if the descriptor is still ready, the next poll reports it again.
  virtual void OnWritable() {}
  virtual void OnReadable() {}
  // Called once for an error or hang-up that occurs while the channel's
  // interest is empty. Unread data can still be read, after asking for
  // kReadable.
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

// Use a channel only on its loop's thread. It keeps the loop alive while it is
// open. If it closes after an event was polled for it, the event is dropped.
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
  // Schedules one call of OnFlush among this iteration's tail tasks.
  void RequestFlush();
  // Schedules one call of OnResume at the back of the local queue. Use it for
  // work that the selector will not report, such as input that has already been
  // read into a buffer.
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
  // Whether the descriptor is registered with the selector. The selector would
  // report a hang-up on every poll, so a descriptor that hangs up with no
  // interest is unregistered until it has an interest again.
  bool selected_ = false;
  bool flush_requested_ = false;
  bool resume_requested_ = false;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_CHANNEL_H_
