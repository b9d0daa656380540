// A small service that gives the admin endpoint something of everything to
// show: steady traffic, a restart, a full mailbox, and a name that is markup.

#include <chrono>
#include <stdexcept>
#include <string>
#include <vector>

#include "pinwheel/actors/actor.h"
#include "pinwheel/examples/server.h"
#include "pinwheel/loop/metrics/metrics.h"
#include "pinwheel/loop/sleep.h"
#include "pinwheel/net/http/server.h"

namespace {

using namespace pinwheel;  // NOLINT(google-build-using-namespace)
using namespace std::chrono_literals;

struct Reserve {
  using Reply = void;
  std::string item;
};
struct Charge {
  using Reply = void;
};
struct Pay {};

class Shelf : public Actor<Protocol<Reserve>> {
 public:
  void On(const Reserve& reserve) {
    if (reserve.item.empty()) return;
    metrics::Counter("shop_orders", "Orders,\nby \\item.",
                     {{"item", reserve.item}})
        .Add();
    metrics::Gauge("shop_stock", "Items left.").Add(-1);
    metrics::Histogram("shop_picking_seconds", "Time to pick.").Observe(3ms);
    if (reserve.item.starts_with('<')) {
      throw std::runtime_error("no such item: " + reserve.item);
    }
  }
};

class Gateway : public Actor<Protocol<Charge>> {
 public:
  Task<> On(Charge) { co_await Sleep(1h); }
};

class Checkout : public Actor<Protocol<Pay>> {
 public:
  Task<absl::Status> On(Pay) { co_return co_await bank_.Ask(Charge{}, 1h); }

 private:
  Recipient<Charge> bank_ = Spawn<Gateway>({.name = "bank", .loop = 1});
};

class Warehouse : public Actor<Protocol<Reserve>> {
 public:
  Warehouse() {
    for (const char* name : {"books", "<b>toys</b>", "tools", "garden"}) {
      const int loop = shelves_.size() % 3 == 0 ? 1 : 0;
      shelves_.emplace_back(Supervise<Shelf>({.name = name, .loop = loop}));
    }
    Every(10ms, [this] {
      for (uint64_t i = loop().Random() % 200; i > 0; --i) {
        shelves_[i % shelves_.size()].Send({});
      }
    });
  }

  void On(Reserve reserve, Responder<void> responder) {
    shelves_[0].Forward(std::move(reserve), std::move(responder));
  }

 private:
  std::vector<Recipient<Reserve>> shelves_;
};

class Shop : public Actor<> {
 public:
  Shop() {
    for (int i = 0; i < 13; ++i) checkout_.Send(Pay{});
  }
  void OnDrain() { checkout_.Stop(); }

 private:
  Recipient<Pay> checkout_ = Spawn<Checkout>({.name = "checkout"});
};

}  // namespace

int main(int argc, char** argv) {
  examples::Server server(argc, argv);
  const Recipient<Reserve> warehouse =
      server.runtime().Supervise<Warehouse>({.name = "warehouse", .loop = 0});
  server.runtime().Spawn<Shop>({.name = "shop", .loop = 0});

  HttpRoutes routes;
  routes.Get("/buy", [warehouse](HttpRequest request) -> Task<HttpResponse> {
    const absl::Status reserved =
        co_await warehouse.Ask(Reserve{request.Query("item").value_or("")}, 1h);
    co_return HttpResponse::Text(reserved.ToString());
  });
  const absl::StatusOr<Listening> listening =
      ServeHttp(server.runtime(), server.address(), std::move(routes));
  if (!listening.ok()) return server.Run(listening.status());
  return server.Run(listening->address);
}
