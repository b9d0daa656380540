// Those who watch one actor. watch.h is their side.

#ifndef PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_WATCHERS_H_
#define PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_WATCHERS_H_

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "pinwheel/actors/internal/ask/reply_address.h"
#include "pinwheel/actors/internal/core/attachment.h"

namespace pinwheel::internal {

// It belongs to the watched actor's loop.
class Watchers final : public Attachment {
 public:
  static constexpr AttachmentKind kKind = AttachmentKind::kWatchers;

  void Add(ReplyAddress watcher) { ranks_[watcher.bits()] = next_rank_++; }
  void Remove(ReplyAddress watcher) { ranks_.erase(watcher.bits()); }
  bool empty() const { return ranks_.empty(); }

  // In the order in which they were added.
  std::vector<ReplyAddress> InOrder() const {
    std::vector<ReplyAddress> watchers;
    watchers.reserve(ranks_.size());
    for (const auto& [bits, rank] : ranks_)
      watchers.push_back(ReplyAddress::FromBits(bits));
    std::ranges::sort(watchers, {}, [this](ReplyAddress watcher) {
      return ranks_.at(watcher.bits());
    });
    return watchers;
  }

 private:
  std::unordered_map<uint64_t, uint64_t> ranks_;  // By ReplyAddress::bits.
  uint64_t next_rank_ = 0;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_ACTORS_INTERNAL_LIFECYCLE_WATCHERS_H_
