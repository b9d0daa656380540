// The server of the `echo` workload: an actor for each connection, which sends
// back whatever arrives.

#include <cstddef>
#include <string_view>

#include "pinwheel/examples/server.h"
#include "pinwheel/net/connection.h"

class Echo : public pinwheel::Connection<> {
 public:
  size_t OnData(std::string_view bytes) {
    stream().Write(bytes);
    return bytes.size();
  }
};

int main(int argc, char** argv) {
  return examples::Server(argc, argv).Serve<Echo>();
}
