// Bytes that wait to be written, as a chain of pooled chunks. It holds no
// memory while it is empty.

#ifndef PINWHEEL_NET_INTERNAL_OUTPUT_QUEUE_H_
#define PINWHEEL_NET_INTERNAL_OUTPUT_QUEUE_H_

#include <sys/uio.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace pinwheel::internal {

class OutputQueue {
 public:
  OutputQueue() = default;
  OutputQueue(const OutputQueue&) = delete;
  OutputQueue& operator=(const OutputQueue&) = delete;
  ~OutputQueue() { Clear(); }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  void Append(std::string_view bytes);
  // Keeps a reference to the bytes instead of copying them, unless they are
  // short.
  void Append(std::shared_ptr<const std::string> bytes);

  // Fills `pieces` with the first chunks of the queue, and returns the part of
  // `pieces` that it filled.
  std::span<const iovec> Peek(std::span<iovec> pieces) const;
  void Consume(size_t bytes);
  void Clear() { Consume(size_); }

 private:
  struct Chunk;

  void AddChunk(size_t allocation);

  Chunk* head_ = nullptr;
  Chunk* tail_ = nullptr;
  size_t size_ = 0;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_NET_INTERNAL_OUTPUT_QUEUE_H_
