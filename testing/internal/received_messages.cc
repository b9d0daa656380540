#include "pinwheel/testing/internal/received_messages.h"

#include <stdexcept>

#include "absl/strings/str_cat.h"

namespace pinwheel::internal::sim {

std::shared_ptr<void> ReceivedMessages::Take(const std::string_view& type,
                                             Duration within) {
  if (!sim_.RunUntil([this] { return !entries_.empty(); }, within) ||
      entries_.front().type != &type) {
    Fail(type, within);
  }
  std::shared_ptr<void> item = std::move(entries_.front().item);
  entries_.pop_front();
  return item;
}

void ReceivedMessages::ExpectNothing(Duration duration) {
  sim_.RunUntilIdle();
  if (sim_.RunUntil([this] { return !entries_.empty(); }, duration)) {
    Fail("nothing", duration);
  }
}

std::vector<std::string> ReceivedMessages::Names() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const Entry& entry : entries_) names.emplace_back(*entry.type);
  return names;
}

void ReceivedMessages::Fail(std::string_view expected, Duration waited) const {
  throw std::runtime_error(
      absl::StrCat("a probe expected ", std::string(expected), ", but got ",
                   entries_.empty() ? "nothing within " + ToString(waited)
                                    : std::string(*entries_.front().type)));
}

}  // namespace pinwheel::internal::sim
