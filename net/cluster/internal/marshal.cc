#include "pinwheel/net/cluster/internal/marshal.h"

#include "absl/strings/str_cat.h"

namespace pinwheel::internal::inline cluster {

absl::Status ParseBody(std::string_view body, Proto& into) {
  if (into.ParseFromArray(body.data(), static_cast<int>(body.size()))) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("the bytes are not a valid ", into.GetTypeName()));
}

absl::Status CheckReply(const WireFrame& answer, std::string_view expected) {
  if (answer.kind != FrameKind::kReply) return StatusFromFrame(answer);
  if (answer.type == expected || expected.empty()) return absl::OkStatus();
  return absl::UnimplementedError(absl::StrCat(
      "the reply is a ", Quoted(answer.type), ", not a ", Quoted(expected)));
}

}  // namespace pinwheel::internal::inline cluster
