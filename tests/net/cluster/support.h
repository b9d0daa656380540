// What the cluster's tests share.

#ifndef PINWHEEL_TESTS_NET_CLUSTER_SUPPORT_H_
#define PINWHEEL_TESTS_NET_CLUSTER_SUPPORT_H_

#include <string>

#include "absl/strings/match.h"
#include "gmock/gmock.h"
#include "pinwheel/loop/task.h"
#include "pinwheel/tests/net/cluster/test.pb.h"

namespace pinwheel::test {

// A Status or StatusOr with this code, whose message holds `text`.
MATCHER_P2(Fails, code, text, "") {
  const absl::Status& status = pinwheel::internal::StatusOf(arg);
  *result_listener << status;
  return status.code() == code && absl::StrContains(status.message(), text);
}

inline Order MakeOrder(const std::string& action,
                       const std::string& argument = "") {
  Order order;
  order.set_action(action);
  order.set_argument(argument);
  return order;
}

}  // namespace pinwheel::test

#endif  // PINWHEEL_TESTS_NET_CLUSTER_SUPPORT_H_
