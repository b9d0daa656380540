#include "pinwheel/net/cluster/internal/node_state.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "pinwheel/actors/dead_letter.h"
#include "pinwheel/loop/log.h"
#include "pinwheel/net/address.h"

namespace pinwheel::internal::inline cluster {
namespace {

constexpr size_t kLongestSimpleName = 100;

}  // namespace

absl::StatusOr<Location> Location::Parse(std::string_view text) {
  const std::vector<std::string> parts =
      absl::StrSplit(AbslView(text), absl::MaxSplits('@', 2));
  Location location;
  if (parts.size() != 3 || !absl::SimpleHexAtoi(parts[0], &location.actor) ||
      !absl::SimpleHexAtoi(parts[1], &location.incarnation)) {
    return absl::InvalidArgumentError(
        absl::StrCat(Quoted(text), " did not come from Node::Export"));
  }
  const absl::StatusOr<Address> address = Address::Parse(parts[2]);
  if (!address.ok()) return address.status();
  location.address = address->ToString();
  return location;
}

std::string Location::ToString() const {
  return absl::StrCat(absl::Hex(actor), "@", absl::Hex(incarnation), "@",
                      address);
}

NodeState::LoopEntry* NodeState::CurrentLoop() {
  const auto found =
      std::ranges::find(loops, EventLoop::Current(), &LoopEntry::loop);
  return found == loops.end() ? nullptr : &*found;
}

absl::Status CheckSimpleName(const char* what, std::string_view name) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  if (!name.empty() && name.size() <= kLongestSimpleName &&
      std::ranges::all_of(name, allowed)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "the name of a ", what, " has 1 to ", kLongestSimpleName,
      " letters, digits, '-', '_' and '.', unlike ", Quoted(name)));
}

void ReportLost(std::string_view type, const absl::Status& reason) {
  ReportDeadLetter("a remote message");
  Log(Severity::kWarning, absl::StrCat("a message of type ", Quoted(type),
                                       " may be lost: ", reason.message()));
}

}  // namespace pinwheel::internal::inline cluster
