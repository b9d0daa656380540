// What the example servers share: the flags --host, --port, --loops and
// --admin_port, a runtime, the line that says where they listen, and a clean
// end on a signal.
//
//   int main(int argc, char** argv) {
//     return examples::Server(argc, argv).Serve<Echo>();
//   }

#ifndef PINWHEEL_EXAMPLES_SERVER_H_
#define PINWHEEL_EXAMPLES_SERVER_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "pinwheel/actors/runtime.h"
#include "pinwheel/net/listener.h"

namespace examples {

class Server {
 public:
  // Parses the program's flags, and exits with a message if they are wrong.
  Server(int argc, char** argv);

  pinwheel::Runtime& runtime() { return runtime_; }
  // Where the flags say to listen.
  std::string address() const;

  // Makes an actor of class A for each client. Returns as Run does.
  template <typename A, typename... Args>
  int Serve(const pinwheel::ListenOptions& options = {}, Args... args) {
    return RunListener(
        pinwheel::Listen<A>(runtime_, address(), options, std::move(args)...));
  }

  // For a server that has begun to listen, or failed to, by other means. Says
  // which, and returns the program's exit status when the runtime has ended.
  int Run(const absl::StatusOr<pinwheel::SocketAddress>& listening);
  int RunListener(const absl::StatusOr<pinwheel::Listening>& listening) {
    return listening.ok() ? Run(listening->address) : Run(listening.status());
  }

 private:
  pinwheel::Runtime runtime_;
};

}  // namespace examples

#endif  // PINWHEEL_EXAMPLES_SERVER_H_
