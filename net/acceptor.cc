#include "pinwheel/net/acceptor.h"

#include <netinet/in.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/net/address.h"

namespace pinwheel {
namespace {

using internal::SetOption;
using internal::SocketStatus;

constexpr Duration kRetryDelay = std::chrono::milliseconds(50);

// Removes the file of a Unix socket that refuses connections.
bool RemoveIfStale(const SocketAddress& address, Platform& platform) {
  const std::string path = address.host();
  struct stat file = {};
  if (lstat(path.c_str(), &file) != 0 || !S_ISSOCK(file.st_mode)) return false;
  const Descriptor probe(platform.Socket(AF_UNIX, SOCK_STREAM), platform);
  return platform.Connect(probe.get(), address) == -ECONNREFUSED &&
         unlink(path.c_str()) == 0;
}

// accept(2) passes on errors that concern only the new connection.
bool ConcernsOneClient(int error) {
  switch (error) {
    case ECONNABORTED:
    case EPROTO:
    case ENETDOWN:
    case ENETUNREACH:
    case ENONET:
    case ENOPROTOOPT:
    case EHOSTDOWN:
    case EHOSTUNREACH:
      return true;
    default:
      return false;
  }
}

}  // namespace

absl::StatusOr<ListeningSocket> ListeningSocket::Bind(
    std::string_view address, const ListenOptions& options,
    Platform& platform) {
  ListeningSocket socket;
  absl::Status status =
      internal::BindTo(address, [&](const SocketAddress& local) {
        return socket.Open(local, options, platform);
      });
  if (!status.ok()) return status;
  return socket;
}

absl::Status ListeningSocket::Open(const SocketAddress& address,
                                   const ListenOptions& options,
                                   Platform& platform) {
  if (options.max_connections == 0) {
    return absl::InvalidArgumentError("max_connections is zero");
  }
  const int family = address.family();
  const int fd = platform.Socket(family, SOCK_STREAM);
  if (fd < 0) return SocketStatus(fd);
  descriptor_ = Descriptor(fd, platform);

  absl::Status status = SetSocketOptions(descriptor_, family, options.socket);
  const auto set = [&](int level, int name, int value) {
    status.Update(SocketStatus(SetOption(descriptor_, level, name, value)));
  };
  if (family != AF_UNIX) set(SOL_SOCKET, SO_REUSEADDR, 1);
  if (family == AF_INET6) set(IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (options.reuse_port) set(SOL_SOCKET, SO_REUSEPORT, 1);
  if (!status.ok()) return status;

  int result = platform.Bind(fd, address);
  if (result == -EADDRINUSE && family == AF_UNIX &&
      RemoveIfStale(address, platform)) {
    result = platform.Bind(fd, address);
  }
  if (result == 0) result = platform.Listen(fd, options.backlog);
  address_ = platform.LocalAddress(fd);
  options_ = options;
  return SocketStatus(result);
}

// The state that an acceptor shares with its permits, which may outlive it. It
// also keeps OnReadable safe if the callback destroys the acceptor.
struct Acceptor::Shared {
  LoopHandle loop;
  size_t limit = 0;
  std::atomic<size_t> connections = 0;
  // These two belong to the loop's thread.
  Acceptor* acceptor = nullptr;
  Callback callback;
};

// Counts one connection against the limit for as long as it exists. Any thread
// may destroy it. If the acceptor was at its limit, that makes it accept again.
class Acceptor::Permit {
 public:
  explicit Permit(std::shared_ptr<Shared> shared) : shared_(std::move(shared)) {
    ++shared_->connections;
  }
  Permit(const Permit&) = delete;
  Permit& operator=(const Permit&) = delete;
  ~Permit() {
    if (shared_->connections-- != shared_->limit) return;
    shared_->loop.Execute([shared = shared_] {
      if (shared->acceptor != nullptr) shared->acceptor->OnTimer();
    });
  }

 private:
  std::shared_ptr<Shared> shared_;
};

Acceptor::Acceptor(EventLoop& loop, ListeningSocket socket, Callback callback)
    : TimerBase(loop),
      channel_(loop, *this),
      address_(socket.address_),
      shared_(std::make_shared<Shared>()) {
  shared_->loop = loop.handle();
  shared_->limit = socket.options_.max_connections;
  shared_->acceptor = this;
  shared_->callback = std::move(callback);
  const absl::Status opened =
      channel_.Open(std::move(socket.descriptor_), kReadable);
  if (!opened.ok()) throw std::runtime_error(opened.ToString());
}

Acceptor::~Acceptor() {
  shared_->acceptor = nullptr;
  shared_->callback = nullptr;
}

size_t Acceptor::connections() const { return shared_->connections; }

void Acceptor::OnReadable() {
  const std::shared_ptr<Shared> shared = shared_;
  Platform& platform = loop().platform();
  for (int i = 0; i < EventLoop::kMaxIoCallsPerEvent; ++i) {
    if (shared->connections >= shared->limit) return channel_.SetInterest(0);
    const int fd = platform.Accept(channel_.fd());
    if (fd == -EAGAIN) {
      failing_ = false;
      return;
    }
    if (ConcernsOneClient(-fd)) continue;
    if (fd < 0) return PauseAfter(SocketStatus(fd));

    // The callback must outlive its call, even if the acceptor does not.
    Callback callback = std::move(shared->callback);
    try {
      callback({.descriptor = Descriptor(fd, platform),
                .permit = std::make_shared<Permit>(shared)});
    } catch (...) {
      Log(Severity::kError,
          "a new connection was dropped: " + DescribeCurrentException());
    }
    if (shared->acceptor == nullptr) return;
    shared->callback = std::move(callback);
  }
}

// Stops watching the socket for a short time. The socket stays readable after a
// failed accept, so the loop would otherwise spin.
void Acceptor::PauseAfter(const absl::Status& failure) {
  if (!std::exchange(failing_, true)) {
    Log(Severity::kWarning,
        absl::StrCat("cannot accept on ", address_.ToString(),
                     " for now: ", failure.message()));
  }
  channel_.SetInterest(0);
  Start(kRetryDelay);
}

void Acceptor::OnTimer() { channel_.SetInterest(kReadable); }

}  // namespace pinwheel
