// A TCP relay on loopback, to stand in a link that a test cuts.

#ifndef PINWHEEL_TESTS_NET_CLUSTER_RELAY_H_
#define PINWHEEL_TESTS_NET_CLUSTER_RELAY_H_

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <thread>

#include "pinwheel/net/acceptor.h"

namespace pinwheel::test {

class Relay {
 public:
  explicit Relay(uint16_t target_port);
  ~Relay();

  const std::string& address() const { return address_; }

  // Nothing passes until Heal, not even the end of a connection, and neither
  // side is told. What was sent meanwhile then arrives.
  void Cut();
  void Heal();

  // Whether the text has come in, from either side, since the last Cut or Heal.
  bool Saw(const std::string& text);

 private:
  class End;
  struct Pair;

  void SetCut(bool cut);

  EventLoop loop_;
  std::string address_;
  std::optional<Acceptor> acceptor_;
  std::list<Pair> pairs_;
  bool cut_ = false;
  bool recording_ = false;
  std::string seen_;
  std::thread thread_;
};

}  // namespace pinwheel::test

#endif  // PINWHEEL_TESTS_NET_CLUSTER_RELAY_H_
