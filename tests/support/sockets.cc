#include "pinwheel/tests/support/sockets.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <stdexcept>
#include <system_error>
#include <thread>

#include "pinwheel/loop/internal/loop_internals.h"

namespace pinwheel::test {
namespace {

thread_local HandLoop* hand_loop = nullptr;

Platform& System() { return Platform::System(); }

int OrThrow(int result, const char* call) {
  if (result >= 0) return result;
  throw std::system_error(-result, std::generic_category(), call);
}

TestSocket NewSocket(const SocketAddress& address) {
  return TestSocket(Descriptor(
      OrThrow(System().Socket(address.family(), SOCK_STREAM), "socket")));
}

}  // namespace

void WaitUntil(absl::FunctionRef<bool()> condition) {
  const TimePoint give_up = System().Now() + kPatience;
  for (int tries = 0; !condition(); ++tries) {
    if (System().Now() > give_up) throw std::runtime_error("waited in vain");
    if (hand_loop != nullptr) hand_loop->Turn(1);
    if (tries >= 16) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

int OpenDescriptors() {
  return static_cast<int>(std::ranges::count_if(
      std::filesystem::directory_iterator("/proc/self/fd"),
      [](const std::filesystem::directory_entry& entry) {
        std::error_code closed_meanwhile;
        return !entry.is_fifo(closed_meanwhile);
      }));
}

std::string Pattern(size_t size) {
  std::string bytes;
  const std::string filler(500, '.');
  while (bytes.size() < size) bytes += std::to_string(bytes.size()) + filler;
  bytes.resize(size);
  return bytes;
}

HandLoop::HandLoop(Platform& platform) : EventLoop({.platform = &platform}) {
  KeepAlive(true);
  hand_loop = this;
}

HandLoop::~HandLoop() { hand_loop = nullptr; }

void HandLoop::Turn(int iterations) {
  for (int i = 0; i < iterations; ++i) LoopInternals(*this).Step();
}

TestSocket TestSocket::Connect(const SocketAddress& address) {
  TestSocket socket = NewSocket(address);
  int result = 0;
  WaitUntil([&] {
    result = System().Connect(socket.fd(), address);
    return result != -EINPROGRESS && result != -EALREADY;
  });
  OrThrow(result, "connect");
  return socket;
}

TestSocket TestSocket::Reserve(const SocketAddress& address) {
  TestSocket socket = NewSocket(address);
  OrThrow(System().Bind(socket.fd(), address), "bind");
  return socket;
}

TestSocket TestSocket::Listen(const SocketAddress& address, int backlog) {
  TestSocket socket = Reserve(address);
  OrThrow(System().Listen(socket.fd(), backlog), "listen");
  return socket;
}

TestSocket TestSocket::Accept() {
  int result = 0;
  WaitUntil([&] { return (result = System().Accept(fd())) != -EAGAIN; });
  return TestSocket(Descriptor(OrThrow(result, "accept")));
}

size_t TestSocket::WriteSome(std::string_view bytes) {
  const iovec piece = {const_cast<char*>(bytes.data()), bytes.size()};
  const ssize_t result = System().Write(fd(), {&piece, 1});
  if (result < 0 && result != -EAGAIN) error_ = -result;
  return std::max<ssize_t>(result, 0);
}

void TestSocket::Write(std::string_view bytes) {
  while (!bytes.empty() && error_ == 0) {
    WaitUntil([&] {
      const size_t written = WriteSome(bytes);
      bytes.remove_prefix(written);
      return written != 0 || error_ != 0;
    });
  }
}

std::string TestSocket::Read(size_t size) {
  std::string bytes;
  std::array<char, 65536> buffer;
  while (bytes.size() < size) {
    const std::span<char> room(buffer.data(),
                               std::min(buffer.size(), size - bytes.size()));
    ssize_t result = 0;
    WaitUntil([&] { return (result = System().Read(fd(), room)) != -EAGAIN; });
    if (result < 0) error_ = -result;
    if (result <= 0) break;
    bytes.append(buffer.data(), result);
  }
  return bytes;
}

void TestSocket::ShutdownWrite() { System().Shutdown(fd(), SHUT_WR); }

void TestSocket::Reset() {
  const linger at_once = {.l_onoff = 1, .l_linger = 0};
  System().SetOption(fd(), SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
  Close();
}

SocketAddress TestSocket::address() const {
  return System().LocalAddress(fd());
}

}  // namespace pinwheel::test
