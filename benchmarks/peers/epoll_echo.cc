// The least that an echo server can do: one recv and one send for each request.
// It sends with a blocking call, which suits only clients that read.

#include <unistd.h>

#include <array>
#include <span>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "pinwheel/benchmarks/peers/system_calls.h"

ABSL_FLAG(uint16_t, port, 0, "The port to listen on, on 127.0.0.1.");

namespace pinwheel::peers {
namespace {

void Echo(int fd) {
  static std::array<char, 16384> buffer;
  const ssize_t size = recv(fd, buffer.data(), buffer.size(), 0);
  if (size <= 0 || send(fd, buffer.data(), size, MSG_NOSIGNAL) != size) {
    close(fd);
  }
}

[[noreturn]] void Serve(uint16_t port) {
  const int listener = NewSocket();
  sockaddr_in address = Loopback(port);
  Check(bind(listener, reinterpret_cast<sockaddr*>(&address), sizeof address),
        "bind");
  Check(listen(listener, SOMAXCONN), "listen");
  const int epoll = Check(epoll_create1(0), "epoll_create1");
  WatchInput(epoll, listener, {.fd = listener});

  std::array<epoll_event, 256> events;
  while (true) {
    const int count = Check(epoll_wait(epoll, events.data(), events.size(), -1),
                            "epoll_wait");
    for (const epoll_event& event : std::span(events).first(count)) {
      if (event.data.fd == listener) {
        const int fd = Check(accept(listener, nullptr, nullptr), "accept");
        WatchInput(epoll, fd, {.fd = fd});
      } else {
        Echo(event.data.fd);
      }
    }
  }
}

}  // namespace
}  // namespace pinwheel::peers

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  pinwheel::peers::Serve(absl::GetFlag(FLAGS_port));
}
