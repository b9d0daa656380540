// How a keyed actor's state is stored. docs/cluster.md gives the layout.

#ifndef PINWHEEL_NET_CLUSTER_INTERNAL_RECORD_H_
#define PINWHEEL_NET_CLUSTER_INTERNAL_RECORD_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "pinwheel/net/cluster/store.h"

namespace google::protobuf {
class MessageLite;
}  // namespace google::protobuf

namespace pinwheel::internal::inline cluster {

inline constexpr size_t kMaxStateBytes = size_t{1} << 20;

// `token` is the writer's fencing token.
absl::StatusOr<std::string> EncodeRecord(
    const google::protobuf::MessageLite& state, Revision token);

absl::Status DecodeRecord(std::string_view record,
                          google::protobuf::MessageLite& state);

}  // namespace pinwheel::internal::inline cluster

#endif  // PINWHEEL_NET_CLUSTER_INTERNAL_RECORD_H_
