// Protocols that must not cross between nodes.

#include <string>

#include "pinwheel/net/cluster/node.h"
#include "pinwheel/tests/net/cluster/test.pb.h"

struct Good : pinwheel::Protocol<pinwheel::test::Number> {};
struct Bad : pinwheel::Protocol<pinwheel::test::Number, std::string> {};

void Use(const pinwheel::Node& node) {
  node.Import<Good>("")->Send(pinwheel::test::Number());
#ifdef IMPORTS_A_PLAIN_TYPE
  node.Import<Bad>("")->Send(std::string());
#endif
#ifdef SENDS_A_PLAIN_TYPE
  node.Import<Good>("")->Send(std::string());
#endif
}
