#include "actors/internal/lifecycle/children.h"

#include <bitset>
#include <utility>

#include "pinwheel/actors/internal/core/control.h"

namespace pinwheel::internal {
namespace {

// A list of this size is reserved at once, and never compacted.
constexpr size_t kFewChildren = 16;

}  // namespace

void Children::EndAll(const LocalActor& parent, const EndPolicy& policy) {
  Children* children = parent.cell.Find<Children>();
  if (children == nullptr) return policy.on_none_left(parent);
  children->policy_ = &policy;
  // Those that were told to drain may now have to be told to stop.
  children->waiting_.insert(children->waiting_.end(),
                            children->leaving_.begin(),
                            children->leaving_.end());
  children->leaving_.clear();
  children->Advance(parent);
}

void Children::Add(const LocalActor& parent, ActorId child,
                   const ActorClass& type, bool daemon) {
  if (waiting_.empty()) waiting_.reserve(kFewChildren);
  waiting_.emplace_back(
      child, ContinuesRun{std::exchange(last_type_, &type) == &type});
  ++count_;
  daemons_ += daemon ? 1 : 0;
  // If there are other children, the end of the next one moves things on.
  if (count_ == 1 && ending()) Advance(parent);
}

void Children::OnChildGone(const LocalActor& parent, bool daemon) {
  --count_;
  daemons_ -= daemon ? 1 : 0;
  if (ending()) return Advance(parent);
  if (waiting_.size() > (size_t{2} * count_) + kFewChildren) Compact();
}

// A child continues a run only if those that are removed before it did too.
void Children::Compact() {
  size_t kept = 0;
  bool unbroken = true;
  for (const Entry entry : waiting_) {
    unbroken = unbroken && entry.flag() == ContinuesRun::kYes;
    if (!IsAlive(entry.id())) continue;
    waiting_[kept++] = {entry.id(),
                        ContinuesRun{std::exchange(unbroken, true)}};
  }
  if (!unbroken) last_type_ = nullptr;
  waiting_.resize(kept);
  if (waiting_.capacity() > 8 * (kept + kFewChildren)) waiting_.shrink_to_fit();
}

// Tells the next group to end, if the last one has gone.
void Children::Advance(const LocalActor& parent) {
  if (count_ == 0) {
    waiting_.clear();
    leaving_.clear();
    return std::exchange(policy_, nullptr)->on_none_left(parent);
  }
  DropGoneFromBack(parent, leaving_);
  if (!leaving_.empty()) return;
  DropGoneFromBack(parent, waiting_);
  if (round_trips_ != 0) return;
  const size_t kept = waiting_.size() - NextGroupSize();
  leaving_.assign(waiting_.begin() + kept, waiting_.end());
  waiting_.resize(kept);
  last_type_ = nullptr;
  for (auto child = leaving_.rbegin(); child != leaving_.rend(); ++child) {
    policy_->end_child(child->id());
  }
}

// A child on another loop can be seen to be gone before the last mail that it
// sent has arrived. The next child may be the receiver, so it is not told to
// end until a round trip to that loop has flushed the mail out.
void Children::DropGoneFromBack(const LocalActor& parent,
                                std::vector<Entry>& entries) {
  std::bitset<mailbox::Inbox::kMaxInboxes> visited;
  for (; !entries.empty() && !IsAlive(entries.back().id());
       entries.pop_back()) {
    const ActorId child = entries.back().id();
    if (parent.context.Owns(child) || visited[child.inbox()]) continue;
    visited.set(child.inbox());
    ++round_trips_;
    RunOnLoopOf(child, [id = parent.id] {
      RunWithActor(id, [](const LocalActor& actor) {
        Children& children = *actor.cell.Find<Children>();
        if (--children.round_trips_ == 0 && children.ending()) {
          children.Advance(actor);
        }
      });
    });
  }
}

size_t Children::NextGroupSize() const {
  if (end_together_ || waiting_.empty()) return waiting_.size();
  size_t run = 1;
  while (run < waiting_.size() &&
         waiting_[waiting_.size() - run].flag() == ContinuesRun::kYes) {
    ++run;
  }
  return run > kLongRun ? run : 1;
}

}  // namespace pinwheel::internal
