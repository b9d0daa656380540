#include "pinwheel/actors/internal/core/actor_table.h"

#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <new>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_cat.h"

namespace pinwheel::internal {
namespace {

// Never issued: a slot that reaches it is not used again.
constexpr uint32_t kLastGeneration = ActorId::kMaxGeneration;

constinit std::mutex creation_mutex;

void MoveLast(size_t count, std::vector<ActorId>& from,
              std::vector<ActorId>& to) {
  const size_t kept = from.size() - std::min(count, from.size());
  to.insert(to.end(), from.begin() + kept, from.end());
  from.resize(kept);
}

}  // namespace

struct ActorTable::Guarded {
  std::mutex mutex;
  uint32_t end = 1;
  std::vector<ActorId> unused;
  std::map<ActorId, std::string> names;
};

ActorTable& ActorTable::Create(uint32_t inbox) {
  const std::lock_guard lock(creation_mutex);
  if (tables_[inbox] == nullptr) tables_[inbox] = new ActorTable(inbox);
  return *tables_[inbox];
}

ActorTable::ActorTable(uint32_t inbox) : inbox_(inbox), guarded_(*new Guarded) {
  AddChunkFor(0);
  const ActorId never_issued(inbox, 0, kLastGeneration);
  cell(never_issued).Renew(never_issued, 0);
}

void ActorTable::Open(const TableSettings& settings) {
  loop_number_.set(settings.loop_number);
  mailbox_limit_.set(settings.mailbox_limit);
  hard_limit_.set(settings.hard_limit);
  hard_limit_bytes_.set(settings.hard_limit_bytes);
  driver_.set(settings.driver);
  flow_.set(settings.flow);
}

void ActorTable::Close() {
  const std::lock_guard lock(guarded_.mutex);
  for (; guarded_.end > 1; --guarded_.end) {
    const ActorId id = IdAt(guarded_.end - 1);
    cell(id).Clear();
    cell(id).SetOverLimit(false);
    Retire(id);
    ForgetExitReason(id);
  }
  guarded_.unused = std::vector<ActorId>();
  guarded_.names.clear();
  name_count_ = 0;
  driver_.set(nullptr);
}

// Mapped directly, so that the parts which are never written take no memory.
void ActorTable::AddChunkFor(uint32_t slot) {
  Chunk*& chunk = chunks_[slot / kChunkSlots];
  if (chunk != nullptr) return;
  void* memory = mmap(nullptr, sizeof(Chunk), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  chunk = static_cast<Chunk*>(memory);
  // A table that is growing will soon use its cells, and one call costs less
  // than a page fault for each. An older kernel refuses the call, harmlessly.
  if (slot != 0) madvise(memory, sizeof(chunk->cells), MADV_POPULATE_WRITE);
}

ActorId ActorTable::IdAt(uint32_t slot) const {
  return {inbox_, slot, cell({inbox_, slot, 0}).generation()};
}

uint32_t ActorTable::end() {
  const std::lock_guard lock(guarded_.mutex);
  return guarded_.end;
}

void ActorTable::TakeIds(size_t count, std::vector<ActorId>& ids) {
  const std::lock_guard lock(guarded_.mutex);
  if (!guarded_.unused.empty()) return MoveLast(count, guarded_.unused, ids);
  while (ids.size() < count && guarded_.end < ActorId::kMaxSlots) {
    AddChunkFor(guarded_.end);
    if (const ActorId id = Retire(IdAt(guarded_.end++))) ids.push_back(id);
  }
  if (ids.empty()) throw std::length_error("a loop has 16 million actors");
  // They are used from the back, and neighbours are best used in order.
  std::reverse(ids.begin(), ids.end());
}

void ActorTable::ReturnIds(size_t count, std::vector<ActorId>& ids) {
  const std::lock_guard lock(guarded_.mutex);
  MoveLast(count, ids, guarded_.unused);
}

ActorId ActorTable::Retire(ActorId id) {
  const ActorId next(inbox_, id.slot(),
                     std::min(id.generation() + 1, kLastGeneration));
  cell(next).Renew(next, mailbox_limit_.get());
  return next.generation() == kLastGeneration ? ActorId() : next;
}

void ActorTable::ForgetExitReason(ActorId id) {
  ChunkOf(id).last_forgotten_generation[Offset(id)] = id.generation();
}

bool ActorTable::IsExitReasonForgotten(ActorId id) const {
  return id.generation() <= ChunkOf(id).last_forgotten_generation[Offset(id)];
}

void ActorTable::SetName(ActorId id, std::string name) {
  const std::lock_guard lock(guarded_.mutex);
  guarded_.names[id] = std::move(name);
  name_count_ = guarded_.names.size();
}

void ActorTable::EraseName(ActorId id) {
  if (name_count_ == 0) return;
  const std::lock_guard lock(guarded_.mutex);
  guarded_.names.erase(id);
  name_count_ = guarded_.names.size();
}

std::string ActorTable::NameOf(ActorId id) {
  const std::lock_guard lock(guarded_.mutex);
  const auto found = guarded_.names.find(id);
  return found == guarded_.names.end() ? "" : found->second;
}

std::string Describe(ActorId id) {
  if (!id) return "no actor";
  ActorTable& table = ActorTable::Of(id);
  const ActorClass* type = table.cell(id).actor_class();
  std::string text(type != nullptr && IsAlive(id) ? type->name : "actor");
  if (const std::string name = table.NameOf(id); !name.empty()) {
    absl::StrAppend(&text, " \"", name, "\"");
  }
  return absl::StrCat(text, " <", table.loop_number(), ".", id.slot(), ">");
}

std::string DescribeActivity(const Activity& activity) {
  const ActorId owner = ActorId::FromBits(activity.owner.get());
  const Cause* cause = activity.cause.get();
  if (!owner || cause == nullptr) return "a task";
  return Describe(owner) + ", in " + std::string(cause->name);
}

ActorId CheckedId(uint64_t bits) {
  if (bits == 0) return {};  // Most waits name no actor, and need no lock.
  const ActorId id = ActorId::FromBits(bits);
  const bool has_cell =
      id.bits() % 2 == 0 && id.slot() < ActorTable::Of(id).end();
  return has_cell ? id : ActorId();
}

}  // namespace pinwheel::internal
