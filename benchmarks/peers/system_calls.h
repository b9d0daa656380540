// What the peers that call the kernel directly have in common.

#ifndef PINWHEEL_BENCHMARKS_PEERS_SYSTEM_CALLS_H_
#define PINWHEEL_BENCHMARKS_PEERS_SYSTEM_CALLS_H_

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace pinwheel::peers {

// Passes on the result of a system call, or exits if it failed.
template <typename T>
T Check(T result, const char* call) {
  if (result < 0) {
    std::perror(call);
    std::exit(1);
  }
  return result;
}

inline sockaddr_in Loopback(uint16_t port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(port),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

// A TCP socket without Nagle's delay. Accepted sockets inherit that.
inline int NewSocket() {
  const int fd = Check(socket(AF_INET, SOCK_STREAM, 0), "socket");
  const int on = 1;
  Check(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
  return fd;
}

inline void WatchInput(int epoll, int fd, epoll_data_t data) {
  epoll_event event = {.events = EPOLLIN, .data = data};
  Check(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
}

}  // namespace pinwheel::peers

#endif  // PINWHEEL_BENCHMARKS_PEERS_SYSTEM_CALLS_H_
