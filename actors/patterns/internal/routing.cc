#include "pinwheel/actors/patterns/internal/routing.h"

#include <algorithm>

namespace pinwheel::internal {
namespace {

// How many workers one choice compares, so that its cost has a bound.
constexpr size_t kMaxCandidates = 16;
// Past this load the backlog tells enough, and counting more only takes memory.
constexpr size_t kMaxCountedLoad = 1024;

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

size_t WorkerSet::Add(AnyRef /*worker*/) {
  const size_t place = indices_.size();
  indices_.push_back(live_.size());
  live_.push_back(place);
  return place;
}

void WorkerSet::Remove(size_t place) {
  const size_t index = indices_[place];
  live_[index] = live_.back();
  indices_[live_[index]] = index;
  indices_[place] = kRemoved;
  live_.pop_back();
}

size_t LeastLoaded::Add(AnyRef worker) {
  workers_.push_back({.ref = worker});
  return WorkerSet::Add(worker);
}

// The candidates rotate, so that workers with equal loads share the work.
size_t LeastLoaded::ChooseLightest() {
  size_t least = SIZE_MAX;
  size_t chosen = 0;
  for (size_t left = std::min(live().size(), kMaxCandidates);
       left > 0 && least > 0; --left) {
    const size_t place = NextInRotation();
    const size_t unfinished = workers_[place].load.unfinished();
    if (unfinished >= least) continue;
    // The backlog shows what others have sent.
    const size_t load = std::max(unfinished, workers_[place].ref.backlog());
    if (load < least) {
      least = load;
      chosen = place;
    }
  }
  return chosen;
}

void LeastLoaded::OnSent(size_t place) {
  Worker& worker = workers_[place];
  if (worker.load.unfinished() < kMaxCountedLoad)
    worker.load.CountLastSend(worker.ref);
}

// A key whose worker has left is hashed again, until it finds one.
size_t ConsistentHash::ChooseByHash(uint64_t hash) const {
  for (uint64_t seed = hash;; seed = Next(hash)) {
    const size_t place = JumpHash(seed, indices_.size());
    if (indices_[place] != kRemoved) return place;
  }
}

}  // namespace pinwheel::internal
