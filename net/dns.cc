#include "pinwheel/net/dns.h"

// Newer releases of c-ares deprecate some of the calls used here, but Debian
// 12's release does not have their replacements.
#define CARES_NO_DEPRECATED

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ares.h"
#include "pinwheel/net/address.h"
#include "pinwheel/net/internal/callback_awaiter.h"

namespace pinwheel {
namespace {

using Addresses = absl::StatusOr<std::vector<SocketAddress>>;

absl::StatusCode CodeOf(int ares_status) {
  switch (ares_status) {
    case ARES_ENOTFOUND:
    case ARES_ENODATA:
      return absl::StatusCode::kNotFound;
    case ARES_ETIMEOUT:
      return absl::StatusCode::kDeadlineExceeded;
    case ARES_EBADNAME:
      return absl::StatusCode::kInvalidArgument;
    default:
      return absl::StatusCode::kUnavailable;
  }
}

absl::StatusOr<std::string> ServerList(
    const std::vector<std::string>& servers) {
  std::string list;
  for (const std::string& server : servers) {
    const absl::StatusOr<SocketAddress> bare =
        SocketAddress::FromIp(server, 53);
    const absl::StatusOr<Address> address =
        Address::Parse(bare.ok() ? bare->ToString() : server);
    if (!address.ok() || address->known().empty() || address->port() == 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the name server \"", server, "\" is not an IP address or IP:port"));
    }
    absl::StrAppend(&list, list.empty() ? "" : ",",
                    address->known().front().ToString());
  }
  return list;
}

// Converts a Platform result, which is a negated errno on failure, to what
// c-ares expects: -1, with errno set.
template <typename T>
T WithErrno(T result) {
  if (result >= 0) return result;
  errno = static_cast<int>(-result);
  return -1;
}

// One look-up has a c-ares channel to itself, because only a whole channel can
// be cancelled. The result is delivered from a timer, outside c-ares.
class Lookup final : TimerBase {
 public:
  Lookup(EventLoop& loop, const std::string& host, uint16_t port,
         const DnsOptions& options, LookupCallback callback)
      : TimerBase(loop),
        host_(host),
        port_(port),
        callback_(std::move(callback)) {
    const absl::StatusOr<std::string> servers = ServerList(options.servers);
    if (!servers.ok()) {
      outcome_ = servers.status();
    } else if (const int status = Configure(options, *servers);
               status == ARES_SUCCESS) {
      // Sorting would open a socket for each address.
      const ares_addrinfo_hints hints = {.ai_flags = ARES_AI_NOSORT,
                                         .ai_family = AF_UNSPEC,
                                         .ai_socktype = SOCK_STREAM};
      ares_getaddrinfo(ares_, host.c_str(), nullptr, &hints, &OnAnswer, this);
    } else {
      Fail(status);
    }
    SetTimer();
  }

  ~Lookup() {
    if (ares_ != nullptr) ares_destroy(ares_);
  }

 private:
  // A socket that c-ares has opened. c-ares may close it, and so destroy this
  // object, from within OnReadable or OnWritable.
  struct WatchedSocket final : IoHandler {
    WatchedSocket(Lookup& owner, Descriptor opened)
        : lookup(owner), descriptor(std::move(opened)) {}
    void OnReadable() override { lookup.Process(fd, ARES_SOCKET_BAD); }
    void OnWritable() override { lookup.Process(ARES_SOCKET_BAD, fd); }

    Lookup& lookup;
    // The channel takes it over once c-ares says what to watch for.
    Descriptor descriptor;
    const int fd = descriptor.get();
    Channel channel{lookup.loop(), *this};
  };

  static Lookup& Of(void* data) { return *static_cast<Lookup*>(data); }
  static Platform& PlatformOf(void* data) { return Of(data).loop().platform(); }

  int Configure(const DnsOptions& options, const std::string& servers) {
    if (host_.empty() || host_.find('\0') != std::string::npos) {
      return ARES_EBADNAME;
    }
    ares_options settings = {};
    settings.timeout = static_cast<int>(std::clamp<int64_t>(
        std::chrono::ceil<std::chrono::milliseconds>(options.timeout).count(),
        1, INT_MAX));
    settings.tries = std::max(options.rounds, 1);
    settings.sock_state_cb = &OnInterest;
    settings.sock_state_cb_data = this;
    // The ares_getaddrinfo of 1.18 ignores this flag, and later releases ignore
    // an empty list of domains. So it takes both to turn the search off.
    settings.flags = ARES_FLAG_NOSEARCH;
    const int mask = ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES |
                     ARES_OPT_SOCK_STATE_CB |
                     (servers.empty() ? 0 : ARES_OPT_FLAGS | ARES_OPT_DOMAINS);
    const int status = ares_init_options(&ares_, &settings, mask);
    if (status != ARES_SUCCESS) return status;
    ares_set_socket_functions(ares_, &kSocketCalls, this);
    if (servers.empty()) return ARES_SUCCESS;
    return ares_set_servers_ports_csv(ares_, servers.c_str());
  }

  static ares_socket_t OpenSocket(int family, int type, int /*protocol*/,
                                  void* data) {
    const int fd = PlatformOf(data).Socket(family, type);
    if (fd >= 0) {
      Of(data).sockets_.try_emplace(fd, Of(data),
                                    Descriptor(fd, PlatformOf(data)));
    }
    return WithErrno(fd);
  }
  static int CloseSocket(ares_socket_t fd, void* data) {
    Of(data).sockets_.erase(fd);
    return 0;
  }
  static int ConnectSocket(ares_socket_t fd, const sockaddr* address,
                           ares_socklen_t size, void* data) {
    return WithErrno(PlatformOf(data).Connect(fd, {address, size}));
  }
  // c-ares connects all its sockets, so the sender is always the socket's peer.
  static ares_ssize_t Receive(ares_socket_t fd, void* buffer, size_t size,
                              int /*flags*/, sockaddr* from,
                              ares_socklen_t* from_size, void* data) {
    if (from != nullptr) {
      const SocketAddress peer = PlatformOf(data).PeerAddress(fd);
      *from_size = std::min(*from_size, peer.size());
      std::memcpy(from, peer.data(), *from_size);
    }
    return WithErrno(
        PlatformOf(data).Read(fd, {static_cast<char*>(buffer), size}));
  }
  static ares_ssize_t Send(ares_socket_t fd, const iovec* pieces, int count,
                           void* data) {
    return WithErrno(PlatformOf(data).Write(fd, {pieces, pieces + count}));
  }
  static constexpr ares_socket_functions kSocketCalls = {
      &OpenSocket, &CloseSocket, &ConnectSocket, &Receive, &Send};

  static void OnInterest(void* data, ares_socket_t fd, int reads, int writes) {
    const unsigned interest =
        (reads != 0 ? kReadable : 0U) | (writes != 0 ? kWritable : 0U);
    const auto found = Of(data).sockets_.find(fd);
    if (found == Of(data).sockets_.end()) return;
    WatchedSocket& socket = found->second;
    if (!socket.descriptor.valid()) return socket.channel.SetInterest(interest);
    const absl::Status opened =
        socket.channel.Open(std::move(socket.descriptor), interest);
    if (!opened.ok()) Of(data).outcome_ = opened;
  }

  static void OnAnswer(void* data, int status, int /*timeouts*/,
                       ares_addrinfo* answer) {
    const std::unique_ptr<ares_addrinfo, void (*)(ares_addrinfo*)> owned(
        answer, &ares_freeaddrinfo);
    Lookup& lookup = Of(data);
    if (status != ARES_SUCCESS) return lookup.Fail(status);
    std::vector<SocketAddress> found;
    for (const int family : {AF_INET6, AF_INET}) {
      for (const auto* node = answer->nodes; node != nullptr;
           node = node->ai_next) {
        if (node->ai_family != family) continue;
        const SocketAddress address(node->ai_addr, node->ai_addrlen);
        found.push_back(*SocketAddress::FromIp(address.host(), lookup.port_));
      }
    }
    if (found.empty()) return lookup.Fail(ARES_ENODATA);
    lookup.outcome_ = std::move(found);
  }

  void Fail(int status) {
    outcome_ = absl::Status(
        CodeOf(status),
        absl::StrCat("cannot look up ", host_, ": ", ares_strerror(status)));
  }

  void Process(ares_socket_t readable, ares_socket_t writable) {
    ares_process_fd(ares_, readable, writable);
    SetTimer();
  }

  void SetTimer() {
    timeval wait = {};
    if (outcome_) {
      StartAt(loop().Now());
    } else if (ares_timeout(ares_, nullptr, &wait) != nullptr) {
      Start(std::chrono::seconds(wait.tv_sec) +
            std::chrono::microseconds(wait.tv_usec));
    }
  }

  void OnTimer() override {
    if (!outcome_) return Process(ARES_SOCKET_BAD, ARES_SOCKET_BAD);
    Addresses outcome = *std::move(outcome_);
    if (ares_ != nullptr) ares_destroy(std::exchange(ares_, nullptr));
    LookupCallback callback = std::move(callback_);
    callback(std::move(outcome));
  }

  const std::string host_;
  const uint16_t port_;
  LookupCallback callback_;
  std::optional<Addresses> outcome_;
  std::map<int, WatchedSocket> sockets_;
  ares_channel ares_ = nullptr;
};

}  // namespace

Resolver DnsResolver(DnsOptions options) {
  [[maybe_unused]] static const int initialized =
      ares_library_init(ARES_LIB_INIT_ALL);
  return
      [options = std::move(options)](EventLoop& loop, const std::string& host,
                                     uint16_t port, LookupCallback callback) {
        return std::make_shared<Lookup>(loop, host, port, options,
                                        std::move(callback));
      };
}

Task<Addresses> Resolve(std::string host, uint16_t port, Resolver resolver) {
  internal::CallbackAwaiter<Addresses> outcome("a name look-up");
  const std::shared_ptr<void> lookup =
      resolver(EventLoop::Here(), host, port, outcome.callback());
  co_return co_await outcome;
}

}  // namespace pinwheel
