// A key-value server for Redis's clients. kv_service/service.h describes it.
//
//   ./dev run kv --port=6380
//   redis-cli -p 6380 set greeting hello

#include "pinwheel/examples/kv_service/service.h"
#include "pinwheel/examples/server.h"

int main(int argc, char** argv) {
  examples::Server server(argc, argv);
  return server.Run(kv::Serve(server.runtime(), server.address()));
}
