// A server that sends each line back.
//
//   ./dev run echo --port=7000
//   nc 127.0.0.1 7000

#include <string_view>

#include "pinwheel/examples/server.h"
#include "pinwheel/net/connection.h"

// Each client gets one of these, on one of the loops.
class Echo : public pinwheel::Connection<pinwheel::LineCodec> {
 public:
  absl::Status OnFrame(std::string_view line) { return WriteFrame(line); }

  absl::Status OnBadInput(const absl::Status& error) {
    return WriteFrame("error: " + std::string(error.message()));
  }
};

int main(int argc, char** argv) {
  return examples::Server(argc, argv).Serve<Echo>();
}
