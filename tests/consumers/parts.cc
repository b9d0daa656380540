// Uses the optional parts of the package. The HTTP client brings in DNS and
// TLS.

#include <chrono>
#include <iostream>
#include <string>

#include "pinwheel/net/admin/admin.h"
#include "pinwheel/net/cluster/cluster.h"
#include "pinwheel/net/cluster/memory_store.h"
#include "pinwheel/net/http/client.h"
#include "pinwheel/testing/simulation.h"

namespace {

struct Fetch {
  using Reply = std::string;
  std::string url;
};

class Fetcher : public pinwheel::Actor<pinwheel::Protocol<Fetch>> {
 public:
  pinwheel::Task<absl::StatusOr<std::string>> On(Fetch fetch) {
    const pinwheel::HttpClient client;
    const auto response = co_await client.Get(fetch.url);
    if (!response.ok()) co_return response.status();
    co_return response->body;
  }
};

}  // namespace

int main() {
  {
    pinwheel::Simulation simulation;
    simulation.AdvanceTime(std::chrono::hours(2));
    std::cout << "hours: " << simulation.elapsed() / std::chrono::hours(1)
              << "\n";
  }

  pinwheel::Runtime runtime;
  const auto admin = pinwheel::AdminServer::Start(runtime).value();
  const std::string url = "http://" + admin->address().ToString() + "/healthz";
  std::cout << "health: "
            << runtime.Spawn<Fetcher>().BlockingAsk(Fetch{url}).value();

  const auto node =
      pinwheel::Node::Start(runtime, {.listen = "127.0.0.1:0"}).value();
  const auto cluster = pinwheel::Cluster::Join(
      runtime, node, {.store = pinwheel::MemoryStore().Client()});
  std::cout << "join: " << cluster.status() << "\n";
}
