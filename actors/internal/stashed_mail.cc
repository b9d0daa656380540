#include "pinwheel/actors/internal/stashed_mail.h"

#include <algorithm>
#include <utility>

namespace pinwheel::internal {

void StashedMail::Keep(const mailbox::EnvelopeType& type,
                       mailbox::OwnedEnvelope mail, Also also) {
  const auto found = std::ranges::find(lanes_, &type, &Lane::type);
  Lane& lane =
      found != lanes_.end() ? *found : lanes_.emplace_back(Lane{.type = &type});
  if (in_hand_ == 0) {
    Entries& last = lane.offered.empty() ? lane.declined : lane.offered;
    last.push_back({++last_number_, std::move(mail)});
    return;
  }
  lane.declined.push_back({in_hand_, std::move(mail)});
  if (also == Also::kItsType) {
    lane.declined.splice(lane.declined.end(), lane.offered);
  }
}

void StashedMail::Offer() {
  for (Lane& lane : lanes_) {
    lane.offered.splice(lane.offered.begin(), lane.declined);
  }
}

mailbox::OwnedEnvelope StashedMail::TakeOffered() {
  Entry entry = TakeFirst(/*offered_only=*/true);
  in_hand_ = entry.number;
  return std::move(entry.mail);
}

mailbox::OwnedEnvelope StashedMail::TakeOldest() {
  return TakeFirst(/*offered_only=*/false).mail;
}

size_t StashedMail::declined() const {
  size_t count = 0;
  for (const Lane& lane : lanes_) count += lane.declined.size();
  return count;
}

StashedMail::Entry StashedMail::TakeFirst(bool offered_only) {
  Entries* first = nullptr;
  for (Lane& lane : lanes_) {
    Entries& entries =
        offered_only || lane.declined.empty() ? lane.offered : lane.declined;
    if (entries.empty()) continue;
    if (first == nullptr || entries.front().number < first->front().number) {
      first = &entries;
    }
  }
  if (first == nullptr) return {};
  Entry entry = std::move(first->front());
  first->pop_front();
  return entry;
}

}  // namespace pinwheel::internal
