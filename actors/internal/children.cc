#include "pinwheel/actors/internal/children.h"

#include <bitset>
#include <utility>

#include "pinwheel/actors/internal/drain.h"
#include "pinwheel/actors/internal/lifecycle.h"
#include "pinwheel/actors/internal/runtime_core.h"
#include "pinwheel/actors/internal/supervisor.h"

namespace pinwheel::internal {
namespace {

constexpr size_t kSmallFamily = 16;

bool HasGone(ActorId entry) { return !IsAlive(entry & ~kIdFlag); }

}  // namespace

void Children::Add(const Resident& parent, const Birth& birth) {
  if (ids_.empty()) ids_.reserve(kSmallFamily);
  const bool same_class = std::exchange(last_type_, birth.type) == birth.type;
  ids_.push_back(birth.id | (same_class ? kIdFlag : 0));
  ++count_;
  daemons_ += birth.daemon ? 1 : 0;
  // Otherwise the next report of an end moves things on.
  if (count_ == 1 && dismissing()) Advance(parent);
}

void Children::OnGone(const Resident& parent, bool daemon) {
  --count_;
  daemons_ -= daemon ? 1 : 0;
  if (dismissing()) return Advance(parent);
  if (ids_.size() > (size_t{2} * count_) + kSmallFamily) Compact();
}

void Children::Compact() {
  size_t kept = 0;
  ActorId run_is_unbroken = kIdFlag;
  for (const ActorId entry : ids_) {
    run_is_unbroken &= entry;
    if (HasGone(entry)) continue;
    ids_[kept++] = (entry & ~kIdFlag) | std::exchange(run_is_unbroken, kIdFlag);
  }
  if (run_is_unbroken == 0) last_type_ = nullptr;
  ids_.resize(kept);
  if (ids_.capacity() > 8 * (kept + kSmallFamily)) ids_.shrink_to_fit();
}

void Children::Dismiss(const Resident& parent, Manner manner) {
  manner_ = manner;
  // Those that were draining have to be told again.
  ids_.insert(ids_.end(), leaving_.begin(), leaving_.end());
  leaving_.clear();
  Advance(parent);
}

void Children::Advance(const Resident& parent) {
  if (count_ == 0) {
    ids_.clear();
    leaving_.clear();
    const bool stop = std::exchange(manner_, Manner::kKeep) == Manner::kStop;
    return stop ? FinishStop(parent) : EndDrain(parent);
  }
  DropGoneFromBack(parent, leaving_);
  if (!leaving_.empty()) return;
  DropGoneFromBack(parent, ids_);
  if (fences_ != 0) return;
  const size_t kept = ids_.size() - NextBatchSize();
  leaving_.assign(ids_.begin() + kept, ids_.end());
  ids_.resize(kept);
  last_type_ = nullptr;
  for (auto child = leaving_.rbegin(); child != leaving_.rend(); ++child) {
    (manner_ == Manner::kStop ? SendStop : SendDrain)(*child & ~kIdFlag);
  }
}

// A child on another loop is seen to be gone before its last mail arrives. A
// round trip to that loop keeps the next dismissal from overtaking the mail.
void Children::DropGoneFromBack(const Resident& parent,
                                std::vector<ActorId>& entries) {
  std::bitset<mailbox::Inbox::kMaxInboxes> fenced;
  for (; !entries.empty() && HasGone(entries.back()); entries.pop_back()) {
    const ActorId child = entries.back();
    if (parent.host.Owns(child) || fenced[LoopOf(child)]) continue;
    fenced.set(LoopOf(child));
    ++fences_;
    SendControl(child, [id = parent.id] {
      Visit(id, [](const Resident& actor) {
        Children& children = actor.cell().children;
        if (--children.fences_ == 0 && children.dismissing()) {
          children.Advance(actor);
        }
      });
    });
  }
}

size_t Children::NextBatchSize() const {
  if (together || ids_.empty()) return ids_.size();
  size_t run = 1;
  while (run < ids_.size() && (ids_[ids_.size() - run] & kIdFlag) != 0) ++run;
  return run > kLongRun ? run : 1;
}

void TellParent(Host& host, ActorId parent, ActorId child, bool daemon,
                bool supervised) {
  const bool top_level = parent == host.core.root();
  if (host.Owns(parent) && !supervised && !top_level) {
    // Nothing follows from this, so it needs no task of its own.
    const Resident here(host, parent);
    Children& siblings = here.cell().children;
    if (!siblings.dismissing()) return siblings.OnGone(here, daemon);
  }
  Visit(parent, [child, daemon, top_level](const Resident& there) {
    Cell& cell = there.cell();
    if (cell.supervisor) cell.supervisor->Remove(child);
    cell.children.OnGone(there, daemon);
    if (top_level) there.host.core.EndIfIdle();
  });
}

}  // namespace pinwheel::internal
