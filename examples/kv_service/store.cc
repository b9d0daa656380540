#include "pinwheel/examples/kv_service/store.h"

#include <string>

namespace kv {
namespace {

// How many operations ahead each of a look-up's two loads is started.
constexpr size_t kSlotLead = 16;
constexpr size_t kEntryLead = 8;
constexpr int kRemovalsPerCall = 1000;

void ReplyWithValue(const Entry* entry, Batch& batch) {
  if (entry == nullptr) return batch.replies.Append("$-1\r\n");
  if (!entry->shared_value()) return batch.replies.AppendBulk(entry->value());
  batch.replies.AppendNumber('$', std::ssize(entry->value()));
  batch.shared_values.push_back({batch.replies.size(), entry->shared_value()});
  batch.replies.Append("\r\n");
}

int64_t SecondsToLive(const Entry* entry, int64_t now) {
  if (entry == nullptr) return -2;
  return entry->expiry == 0 ? -1 : (entry->expiry - now + 500) / 1000;
}

}  // namespace

void Store::Execute(Batch& batch, int64_t now) {
  std::vector<Operation>& operations = batch.operations;
  const size_t count = operations.size();
  uint32_t tally = 0;
  for (size_t lead = 0; lead < count + kSlotLead; ++lead) {
    if (lead < count) table_.PrefetchSlot(operations[lead].hash);
    // These indices wrap round until the lead is long enough.
    if (const size_t i = lead - (kSlotLead - kEntryLead); i < count) {
      table_.PrefetchEntry(operations[i].hash);
    }
    if (const size_t i = lead - kSlotLead; i < count) {
      operations[i].tally = tally += Apply(operations[i], batch, now);
      operations[i].replies_end = batch.replies.size();
    }
  }
}

size_t Store::Apply(const Operation& operation, Batch& batch, int64_t now) {
  const std::string_view key = batch.key(operation);
  Slot& slot = Find(operation.hash, key, now);
  const int found = slot.entry ? 1 : 0;
  switch (operation.kind) {
    case Operation::kGet:
      ReplyWithValue(slot.entry.get(), batch);
      break;
    case Operation::kSet:
      batch.replies.Append(kOk);
      [[fallthrough]];
    case Operation::kPut:
      // The present millisecond is partly over, and a key must not go early.
      Put(slot, operation.hash, key, batch.value(operation),
          operation.number == 0 ? 0 : now + operation.number + 1);
      break;
    case Operation::kIncrement:
      Increment(slot, operation, batch);
      break;
    case Operation::kExpire:
      batch.replies.AppendNumber(':', found);
      if (found == 0) break;
      operation.number > 0 ? SetExpiry(*slot.entry, now + operation.number + 1)
                           : Erase(slot);
      break;
    case Operation::kTimeToLive:
      batch.replies.AppendNumber(':', SecondsToLive(slot.entry.get(), now + 1));
      break;
    case Operation::kDelete:
      if (found != 0) Erase(slot);
      return found;
    case Operation::kExists:
      return found;
    case Operation::kCountKeys:
      return table_.size();
  }
  return 0;
}

void Store::Increment(Slot& slot, const Operation& operation, Batch& batch) {
  const Entry* entry = slot.entry.get();
  std::optional<int64_t> number = entry ? ParseInteger(entry->value()) : 0;
  if (!number) return batch.replies.AppendError(kNotAnInteger);
  if (__builtin_add_overflow(*number, operation.number, &*number)) {
    return batch.replies.AppendError("increment or decrement would overflow");
  }
  Put(slot, operation.hash, batch.key(operation), std::to_string(*number),
      entry ? entry->expiry : 0);
  batch.replies.AppendNumber(':', *number);
}

void Store::RemoveExpired(int64_t now) {
  for (int i = 0; i < kRemovalsPerCall && !expiries_.empty(); ++i) {
    const auto [expiry, entry] = *expiries_.begin();
    if (expiry > now) return;
    Erase(table_.Find(HashOf(entry->key()), entry->key()));
  }
}

Store::Slot& Store::Find(uint64_t hash, std::string_view key, int64_t now) {
  Slot& slot = table_.Find(hash, key);
  if (!slot.entry || slot.entry->expiry == 0 || slot.entry->expiry > now) {
    return slot;
  }
  Erase(slot);
  return table_.Find(hash, key);
}

void Store::Put(Slot& slot, uint64_t hash, std::string_view key,
                std::string_view value, int64_t expiry) {
  if (slot.entry && slot.entry->Overwrite(value)) {
    return SetExpiry(*slot.entry, expiry);
  }
  Entry::Owner entry = Entry::Make(key, value);
  SetExpiry(*entry, expiry);
  if (!slot.entry) return table_.Insert(slot, hash, std::move(entry));
  SetExpiry(*slot.entry, 0);
  slot.entry = std::move(entry);
}

void Store::Erase(Slot& slot) {
  SetExpiry(*slot.entry, 0);
  table_.Erase(slot);
}

void Store::SetExpiry(Entry& entry, int64_t expiry) {
  if (entry.expiry == expiry) return;
  if (entry.expiry != 0) expiries_.erase({entry.expiry, &entry});
  if (expiry != 0) expiries_.insert({expiry, &entry});
  entry.expiry = expiry;
}

}  // namespace kv
