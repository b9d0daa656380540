#include "pinwheel/actors/patterns/internal/routing.h"

#include <algorithm>

#include "pinwheel/actors/internal/delivery.h"

namespace pinwheel::internal {
namespace {

// How many workers one choice compares, so that its cost has a bound.
constexpr size_t kMaxCandidates = 16;
// Past this load the backlog tells enough, and markers would only take memory.
constexpr int64_t kMaxMarkers = 1024;

using Marker = std::shared_ptr<void>;

// It takes a turn of the worker, but is no message: no limit or count sees it.
constexpr MailType kMarkerType = TurnType<Marker>(
    "a router's marker", [](ActorBase* /*worker*/, Envelope& marker) {
      Payload<Marker>::Destroy(marker);
    });

// The next of a sequence of well-mixed numbers.
uint64_t Next(uint64_t& state) {
  state = (state + 1) * 0x9e3779b97f4a7c15;
  state ^= state >> 32;
  return state * 0xd6e8feb86659fd93;
}

// Lamping and Veach's jump consistent hash: follows the key from bucket to
// bucket as the number of buckets grows to `count`.
size_t JumpHash(uint64_t state, size_t count) {
  for (uint64_t bucket = 0;;) {
    const uint64_t next = ((bucket + 1) << 31) / ((Next(state) >> 33) + 1);
    if (next >= count) return bucket;
    bucket = next;
  }
}

}  // namespace

size_t WorkerSet::Add(AnyRef worker) {
  const size_t place = indices_.size();
  indices_.push_back(live_.size());
  live_.push_back({.worker = worker, .place = place});
  return place;
}

void WorkerSet::Remove(size_t place) {
  const size_t index = indices_[place];
  live_[index] = live_.back();
  indices_[live_[index].place] = index;
  indices_[place] = kRemoved;
  live_.pop_back();
}

size_t LeastLoaded::Add(AnyRef worker) {
  markers_.push_back(std::make_shared<char>());
  return WorkerSet::Add(worker);
}

// Candidates come in turn, so equals share the work.
AnyRef LeastLoaded::ChooseLightest() {
  size_t least = SIZE_MAX;
  for (size_t left = std::min(live().size(), kMaxCandidates);
       left > 0 && least > 0; --left) {
    const Member& member = NextInTurn();
    const size_t unfinished = markers_[member.place].use_count() - 1;
    if (unfinished >= least) continue;
    // The backlog shows what others have sent.
    const size_t load = std::max(unfinished, member.worker.backlog());
    if (load < least) {
      least = load;
      chosen_ = member;
    }
  }
  return chosen_.worker;
}

void LeastLoaded::OnSent() {
  const Marker& marker = markers_[chosen_.place];
  if (marker.use_count() > kMaxMarkers) return;
  SendUncounted(chosen_.worker.id(), kMarkerType, marker);
}

// A key whose worker has left is hashed again, until it finds one.
AnyRef ConsistentHash::ChooseByHash(uint64_t hash) const {
  for (uint64_t seed = hash;; seed = Next(hash)) {
    const size_t index = indices_[JumpHash(seed, indices_.size())];
    if (index != kRemoved) return live()[index].worker;
  }
}

}  // namespace pinwheel::internal
