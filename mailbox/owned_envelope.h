// An envelope in a pooled block of its own, and a list of such envelopes. The
// envelopes of a page are consumed strictly in order, so one that must be set
// aside or run out of order is moved into this form.

#ifndef PINWHEEL_MAILBOX_OWNED_ENVELOPE_H_
#define PINWHEEL_MAILBOX_OWNED_ENVELOPE_H_

#include <cstdint>
#include <utility>

#include "pinwheel/mailbox/envelope.h"
#include "pinwheel/mailbox/pool.h"

namespace pinwheel::mailbox {

// Owns one envelope. The destructor drops it, unless it has been run or moved.
class OwnedEnvelope {
 public:
  OwnedEnvelope() = default;
  OwnedEnvelope(OwnedEnvelope&& other) noexcept
      : node_(std::exchange(other.node_, nullptr)) {}
  OwnedEnvelope& operator=(OwnedEnvelope other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~OwnedEnvelope() {
    if (node_ != nullptr) Consume([](Envelope& envelope) { envelope.Drop(); });
  }

  template <typename T>
  static OwnedEnvelope Of(const EnvelopeType& type, uint64_t target, T value) {
    OwnedEnvelope result;
    Payload<T>::Build(type, target, std::move(value),
                      [&] { return result.Allocate(type); });
    return result;
  }

  template <typename F>
  static OwnedEnvelope OfTask(F task) {
    return Of(kTaskType<F>, 0, std::move(task));
  }

  // Moves `envelope` into a new block. The original must not be run or dropped
  // afterwards.
  static OwnedEnvelope Take(Envelope& envelope) {
    OwnedEnvelope result;
    envelope.MoveTo(result.Allocate(*envelope.type));
    return result;
  }

  explicit operator bool() const { return node_ != nullptr; }
  Envelope& operator*() const { return node_->envelope; }
  Envelope* operator->() const { return &node_->envelope; }

  // Calls `use`, which must run, drop or move the envelope. Then it frees the
  // block, even if `use` throws, and leaves this object empty.
  template <typename F>
  void Consume(F use) {
    struct Freer {
      ~Freer() { Pool::Free(node, bytes); }
      Node* node;
      size_t bytes;
    };
    const Freer freer{node_, NodeBytes(*node_->envelope.type)};
    use(std::exchange(node_, nullptr)->envelope);
  }

  void Run() {
    Consume([](Envelope& envelope) { envelope.Run(); });
  }

  void MoveTo(void* memory) {
    Consume([memory](Envelope& envelope) { envelope.MoveTo(memory); });
  }

 private:
  friend class EnvelopeList;
  friend class Batch;

  struct Node {
    Node* next;
    Envelope envelope;
  };

  explicit OwnedEnvelope(Node* node) : node_(node) {}
  static size_t NodeBytes(const EnvelopeType& type) {
    return sizeof(Node) - sizeof(Envelope) + type.bytes;
  }
  void* Allocate(const EnvelopeType& type) {
    node_ = static_cast<Node*>(Pool::Allocate(NodeBytes(type)));
    return &node_->envelope;
  }

  Node* node_ = nullptr;
};

// A queue of owned envelopes, which can be added at either end.
class EnvelopeList {
 public:
  EnvelopeList() = default;
  EnvelopeList(EnvelopeList&& other) noexcept { Prepend(other); }
  EnvelopeList& operator=(EnvelopeList&&) = delete;
  ~EnvelopeList() { Clear(); }

  bool empty() const { return head_ == nullptr; }
  const Envelope& front() const { return head_->envelope; }

  void PushFront(OwnedEnvelope envelope) {
    OwnedEnvelope::Node* node = std::exchange(envelope.node_, nullptr);
    if (empty()) tail_ = node;
    node->next = std::exchange(head_, node);
  }

  void PushBack(OwnedEnvelope envelope) {
    OwnedEnvelope::Node* node = std::exchange(envelope.node_, nullptr);
    node->next = nullptr;
    (empty() ? head_ : tail_->next) = node;
    tail_ = node;
  }

  OwnedEnvelope PopFront() {
    return OwnedEnvelope(std::exchange(head_, head_->next));
  }

  // Moves all of `other` to the front of this list.
  void Prepend(EnvelopeList& other) {
    if (other.empty()) return;
    if (empty()) tail_ = other.tail_;
    other.tail_->next = head_;
    head_ = std::exchange(other.head_, nullptr);
  }

  void Clear() {
    while (!empty()) PopFront();
  }

 private:
  OwnedEnvelope::Node* head_ = nullptr;
  OwnedEnvelope::Node* tail_ = nullptr;  // Meaningless while the list is empty.
};

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_OWNED_ENVELOPE_H_
