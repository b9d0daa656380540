#include "actors/internal/core/stashed_mail.h"

#include <algorithm>
#include <utility>

namespace pinwheel::internal {

void StashedMail::Add(const mailbox::EnvelopeType& type, OwnedEnvelope mail) {
  TypeQueue& queue = QueueFor(type);
  if (being_offered_ != 0) {
    return queue.declined.push_back({being_offered_, std::move(mail)});
  }
  Entries& last = queue.offered.empty() ? queue.declined : queue.offered;
  last.push_back({++last_number_, std::move(mail)});
}

void StashedMail::AddWithItsType(const mailbox::EnvelopeType& type,
                                 OwnedEnvelope mail) {
  Add(type, std::move(mail));
  if (being_offered_ == 0) return;
  TypeQueue& queue = QueueFor(type);
  queue.declined.splice(queue.declined.end(), queue.offered);
}

void StashedMail::Offer() {
  for (TypeQueue& queue : queues_) {
    queue.offered.splice(queue.offered.begin(), queue.declined);
  }
}

OwnedEnvelope StashedMail::TakeOffered() {
  Entry entry = TakeFirst(/*offered_only=*/true);
  being_offered_ = entry.number;
  return std::move(entry.mail);
}

OwnedEnvelope StashedMail::TakeOldest() {
  return TakeFirst(/*offered_only=*/false).mail;
}

size_t StashedMail::declined() const {
  size_t count = 0;
  for (const TypeQueue& queue : queues_) count += queue.declined.size();
  return count;
}

StashedMail::TypeQueue& StashedMail::QueueFor(
    const mailbox::EnvelopeType& type) {
  const auto found = std::ranges::find(queues_, &type, &TypeQueue::type);
  return found != queues_.end()
             ? *found
             : queues_.emplace_back(TypeQueue{.type = &type});
}

StashedMail::Entry StashedMail::TakeFirst(bool offered_only) {
  Entries* first = nullptr;
  for (TypeQueue& queue : queues_) {
    Entries& entries =
        offered_only || queue.declined.empty() ? queue.offered : queue.declined;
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
