#include "pinwheel/examples/server.h"

#include <sys/resource.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/strings/str_cat.h"

ABSL_FLAG(std::string, host, "127.0.0.1", "The IP address to listen on.");
ABSL_FLAG(uint16_t, port, 0, "The port to listen on. 0 picks a free one.");
ABSL_FLAG(uint16_t, loops, 0, "How many event loops. 0 is one for each CPU.");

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
  if (listening.ok()) {
    std::cout << "listening on " << listening->ToString() << '\n' << std::flush;
  } else {
    runtime_.Shutdown(listening.status());
  }
  const absl::Status result = runtime_.Wait();
  if (!result.ok()) std::cerr << result.message() << '\n';
  return result.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace examples
