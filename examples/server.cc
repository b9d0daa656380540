#include "pinwheel/examples/server.h"

#include <sys/resource.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/strings/str_cat.h"
#include "pinwheel/net/admin/admin.h"

ABSL_FLAG(std::string, host, "127.0.0.1", "The IP address to listen on.");
ABSL_FLAG(uint16_t, port, 0, "The port to listen on. 0 picks a free one.");
ABSL_FLAG(uint16_t, loops, 0, "How many event loops. 0 is one for each CPU.");
ABSL_FLAG(int32_t, admin_port, -1,
          "The port of the admin endpoint, on 127.0.0.1. 0 picks a free one, "
          "and -1 is off.");

namespace examples {
namespace {

pinwheel::Runtime StartRuntime(int argc, char** argv) try {
  const std::vector<char*> words = absl::ParseCommandLine(argc, argv);
  if (words.size() > 1) {
    throw std::invalid_argument(
        absl::StrCat("unexpected argument \"", words[1], "\"; see --helpfull"));
  }
  // The usual soft limit allows only a thousand connections.
  rlimit descriptors = {};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
  return pinwheel::Runtime({.loops = absl::GetFlag(FLAGS_loops)});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  std::exit(EXIT_FAILURE);
}

// Null if the flags ask for none.
absl::StatusOr<std::unique_ptr<pinwheel::AdminServer>> StartAdmin(
    const pinwheel::Runtime& runtime) {
  const int32_t port = absl::GetFlag(FLAGS_admin_port);
  if (port == -1) return nullptr;
  if (port < 0 || port > UINT16_MAX) {
    return absl::InvalidArgumentError("--admin_port must be from 0 to 65535");
  }
  return pinwheel::AdminServer::Start(runtime,
                                      {.port = static_cast<uint16_t>(port)});
}

}  // namespace

Server::Server(int argc, char** argv) : runtime_(StartRuntime(argc, argv)) {
  runtime_.ShutdownOnSignals();
}

std::string Server::address() const {
  const std::string host = absl::GetFlag(FLAGS_host);
  const uint16_t port = absl::GetFlag(FLAGS_port);
  const auto numeric = pinwheel::SocketAddress::FromIp(host, port);
  return numeric.ok() ? numeric->ToString() : absl::StrCat(host, ":", port);
}

int Server::Run(const absl::StatusOr<pinwheel::SocketAddress>& listening) {
  const auto admin = StartAdmin(runtime_);
  if (listening.ok() && admin.ok()) {
    std::cout << "listening on " << listening->ToString() << '\n';
    if (*admin != nullptr) {
      std::cout << "admin on " << (*admin)->address().ToString() << '\n';
    }
    std::cout << std::flush;
  } else {
    runtime_.Shutdown(listening.ok() ? admin.status() : listening.status());
  }
  const absl::Status result = runtime_.Wait();
  if (!result.ok()) std::cerr << result.message() << '\n';
  return result.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace examples
