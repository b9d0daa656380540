#include "pinwheel/tests/net/cluster/relay.h"

#include <utility>

#include "pinwheel/loop/submit.h"
#include "pinwheel/net/dialer.h"
#include "pinwheel/net/stream.h"

namespace pinwheel::test {

class Relay::End final : StreamHandler {
 public:
  End(Relay& relay, End& other)
      : stream(relay.loop_, this), relay_(relay), other_(other) {}

  // The other side keeps its connection for as long as it has something to
  // answer: a server may drop a request whose sender has gone.
  void Pass() {
    if (relay_.cut_) return;
    const bool late = ended_ && !held_.empty();
    other_.stream.Write(std::exchange(held_, {}));
    if (ended_ && !late) other_.stream.Close();
  }

  Stream stream;

 private:
  size_t OnData(std::string_view bytes) override {
    if (relay_.recording_) relay_.seen_ += bytes;
    held_ += bytes;
    Pass();
    return bytes.size();
  }
  void OnEnd(std::string_view /*rest*/) override { stream.Close(); }
  void OnClosed(const absl::Status& /*status*/) override {
    ended_ = true;
    Pass();
  }

  Relay& relay_;
  End& other_;
  std::string held_;
  bool ended_ = false;
};

struct Relay::Pair {
  explicit Pair(Relay& relay)
      : dialer(relay.loop_), client(relay, server), server(relay, client) {}

  Dialer dialer;
  End client;
  End server;
};

Relay::Relay(uint16_t target_port) {
  acceptor_.emplace(loop_, ListeningSocket::Bind("127.0.0.1:0").value(),
                    [this, target_port](Socket client) {
                      Pair& pair = pairs_.emplace_back(*this);
                      pair.client.stream.Open(std::move(client));
                      pair.dialer.Start(
                          SocketAddress::Loopback(target_port).ToString(), {},
                          [&pair](absl::StatusOr<Socket> server) {
                            if (!server.ok()) return pair.client.stream.Close();
                            pair.server.stream.Open(*std::move(server));
                          });
                    });
  address_ = acceptor_->address().ToString();
  thread_ = std::thread([this] { loop_.Run(); });
}

Relay::~Relay() {
  loop_.Stop();
  thread_.join();
}

void Relay::Cut() { SetCut(true); }
void Relay::Heal() { SetCut(false); }

void Relay::SetCut(bool cut) {
  Submit(loop_, [&] {
    cut_ = cut;
    recording_ = true;
    seen_.clear();
    for (Pair& pair : pairs_) {
      pair.client.Pass();
      pair.server.Pass();
    }
  }).wait();
}

bool Relay::Saw(const std::string& text) {
  return *Submit(loop_, [&] {
            return seen_.find(text) != std::string::npos;
          }).get();
}

}  // namespace pinwheel::test
