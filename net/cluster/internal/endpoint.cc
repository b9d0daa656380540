#include "pinwheel/net/cluster/internal/endpoint.h"

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"

namespace pinwheel::internal::inline cluster {
namespace {

// The payload that tells ShardNotHere from an actor's own kUnavailable.
constexpr char kNotHerePayload[] = "pinwheel/refused";

}  // namespace

absl::Status ShardNotHere() {
  absl::Status refusal = absl::UnavailableError("the shard is not here");
  refusal.SetPayload(kNotHerePayload, absl::Cord());
  return refusal;
}

bool IsShardNotHere(const absl::Status& status) {
  return status.GetPayload(kNotHerePayload).has_value();
}

absl::Status UnknownMessageType(std::string_view type) {
  return absl::UnimplementedError(
      absl::StrCat("the actor's protocol has no message ", Quoted(type)));
}

}  // namespace pinwheel::internal::inline cluster
