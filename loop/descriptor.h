// Owns a file descriptor. It may be moved to another thread, for example in a
// message.

#ifndef PINWHEEL_LOOP_DESCRIPTOR_H_
#define PINWHEEL_LOOP_DESCRIPTOR_H_

#include <utility>

#include "pinwheel/loop/platform.h"

namespace pinwheel {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd, Platform& platform = Platform::System())
      : platform_(&platform), fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept
      : platform_(other.platform_), fd_(other.Release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(platform_, other.platform_);
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (valid()) platform_->Close(fd_);
  }

  bool valid() const { return fd_ >= 0; }
  int get() const { return fd_; }
  // The platform that issued the descriptor. Calls on it must go through this.
  Platform& platform() const { return *platform_; }

  // Gives up the descriptor without closing it.
  int Release() { return std::exchange(fd_, -1); }

 private:
  Platform* platform_ = nullptr;
  int fd_ = -1;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_DESCRIPTOR_H_
