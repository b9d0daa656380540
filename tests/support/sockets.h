// The far end of a test's connections: plain sockets on loopback.
//
//   TestSocket client = TestSocket::Connect(server_address);
//   client.Write("hello\n");
//   EXPECT_EQ(client.Read(6), "hello\n");
//
// Where the code under test runs on the test's own thread, a HandLoop turns it
// during every wait. A wait that outlasts kPatience throws.

#ifndef PINWHEEL_TESTS_SUPPORT_SOCKETS_H_
#define PINWHEEL_TESTS_SUPPORT_SOCKETS_H_

#include <atomic>
#include <chrono>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "pinwheel/loop/descriptor.h"
#include "pinwheel/loop/event_loop.h"

namespace pinwheel::test {

inline constexpr std::chrono::seconds kPatience(120);

void WaitUntil(absl::FunctionRef<bool()> condition);

// How many the process has, but for pipes. Pinwheel opens none, and a sanitizer
// opens two to its symbolizer at a time of its own.
int OpenDescriptors();

// Bytes in which a lost, repeated or misplaced stretch shows.
std::string Pattern(size_t size);

// Real sockets, under a clock that moves only when told to.
class HandClock : public Platform {
 public:
  TimePoint Now() override { return now_; }
  void Advance(Duration time) { now_ = Now() + time; }

 private:
  std::atomic<TimePoint> now_ = TimePoint(std::chrono::hours(1));
};

// A loop that runs only while its thread is in one of this file's waits.
class HandLoop : public EventLoop {
 public:
  explicit HandLoop(Platform& platform = Platform::System());
  ~HandLoop();

  // Runs some iterations, without waiting for anything.
  void Turn(int iterations = 8);
};

class TestSocket {
 public:
  TestSocket() = default;
  explicit TestSocket(Descriptor descriptor)
      : descriptor_(std::move(descriptor)) {}

  static TestSocket Connect(const SocketAddress& address);
  // Holds a port, on which connections are refused.
  static TestSocket Reserve(
      const SocketAddress& address = SocketAddress::Loopback(0));
  static TestSocket Listen(
      const SocketAddress& address = SocketAddress::Loopback(0),
      int backlog = 1024);
  TestSocket Accept();

  void Write(std::string_view bytes);
  // Writes what fits now, and returns how much that was.
  size_t WriteSome(std::string_view bytes);
  // These give less only if the stream ends or fails first.
  std::string Read(size_t size);
  std::string ReadToEnd() { return Read(SIZE_MAX); }
  // The errno with which a read or a write failed, or zero.
  int error() const { return error_; }

  void ShutdownWrite();
  void Close() { descriptor_ = {}; }
  // Closes so that the peer sees a reset.
  void Reset();

  int fd() const { return descriptor_.get(); }
  SocketAddress address() const;

 private:
  Descriptor descriptor_;
  int error_ = 0;
};

}  // namespace pinwheel::test

#endif  // PINWHEEL_TESTS_SUPPORT_SOCKETS_H_
