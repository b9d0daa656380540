#include "pinwheel/net/internal/output_queue.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "pinwheel/loop/pool_allocator.h"

namespace pinwheel::internal {
namespace {

// A short write starts with a chunk of this size, so that sending a short
// message to many connections does not take a full buffer for each.
constexpr size_t kSmallChunkBytes = 504;

}  // namespace

// The bytes are stored directly after this struct, unless `shared` is set, in
// which case `data` points into that string.
struct OutputQueue::Chunk {
  Chunk* next = nullptr;
  char* data = nullptr;
  size_t size = 0;
  size_t free_bytes = 0;
  size_t allocation = 0;
  std::shared_ptr<const std::string> shared;
};

void OutputQueue::AddChunk(size_t allocation) {
  auto* chunk = new (PoolAllocator<char>::allocate(allocation))
      Chunk{.free_bytes = allocation - sizeof(Chunk), .allocation = allocation};
  chunk->data = reinterpret_cast<char*>(chunk + 1);
  (tail_ == nullptr ? head_ : tail_->next) = chunk;
  tail_ = chunk;
}

void OutputQueue::Append(std::string_view bytes) {
  while (!bytes.empty()) {
    if (tail_ == nullptr || tail_->free_bytes == 0) {
      const bool starts_run = tail_ == nullptr || tail_->shared != nullptr;
      const bool is_short = sizeof(Chunk) + bytes.size() <= kSmallChunkBytes;
      AddChunk(starts_run && is_short ? kSmallChunkBytes : kPooledBufferBytes);
    }
    const size_t count = std::min(bytes.size(), tail_->free_bytes);
    std::memcpy(tail_->data + tail_->size, bytes.data(), count);
    tail_->size += count;
    tail_->free_bytes -= count;
    size_ += count;
    bytes.remove_prefix(count);
  }
}

void OutputQueue::Append(std::shared_ptr<const std::string> bytes) {
  if (bytes->size() <= kSmallChunkBytes) return Append(*bytes);
  AddChunk(sizeof(Chunk));
  // iovec needs a mutable pointer, but the bytes are never modified.
  tail_->data = const_cast<char*>(bytes->data());
  tail_->size = bytes->size();
  size_ += bytes->size();
  tail_->shared = std::move(bytes);
}

std::span<const iovec> OutputQueue::Peek(std::span<iovec> pieces) const {
  size_t count = 0;
  for (const Chunk* chunk = head_; chunk != nullptr && count < pieces.size();
       chunk = chunk->next) {
    pieces[count++] = {chunk->data, chunk->size};
  }
  return pieces.first(count);
}

void OutputQueue::Consume(size_t bytes) {
  size_ -= bytes;
  while (head_ != nullptr && bytes >= head_->size) {
    Chunk* chunk = std::exchange(head_, head_->next);
    bytes -= chunk->size;
    const size_t allocation = chunk->allocation;
    chunk->~Chunk();
    PoolAllocator<char>::deallocate(reinterpret_cast<char*>(chunk), allocation);
  }
  if (head_ == nullptr) {
    tail_ = nullptr;
  } else {
    head_->data += bytes;
    head_->size -= bytes;
  }
}

}  // namespace pinwheel::internal
