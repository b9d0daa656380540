// An intrusive, circular, doubly linked list. A node leaves its list in
// constant time without knowing the list, and does so when it is destroyed.

#ifndef PINWHEEL_LOOP_INTERNAL_LIST_H_
#define PINWHEEL_LOOP_INTERNAL_LIST_H_

namespace pinwheel::internal {

class ListNode {
 public:
  ListNode() = default;
  ListNode(const ListNode&) = delete;
  ListNode& operator=(const ListNode&) = delete;
  ~ListNode() { Unlink(); }

  bool linked() const { return next_ != this; }

  void Unlink() {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    previous_ = next_ = this;
  }

 private:
  template <typename T>
  friend class List;

  ListNode* previous_ = this;
  ListNode* next_ = this;
};

// T derives from ListNode. The list does not own its elements.
template <typename T>
class List {
 public:
  bool empty() const { return !head_.linked(); }

  // Each of these returns null past the end.
  T* front() const { return Element(head_.next_); }
  T* back() const { return Element(head_.previous_); }
  T* After(const ListNode& node) const { return Element(node.next_); }

  // Puts `node` after `position`, or first if that is null.
  void InsertAfter(ListNode* position, ListNode& node) {
    if (position == nullptr) position = &head_;
    node.previous_ = position;
    node.next_ = position->next_;
    position->next_->previous_ = &node;
    position->next_ = &node;
  }
  void PushBack(ListNode& node) { InsertAfter(head_.previous_, node); }

  T* PopFront() {
    T* first = front();
    if (first != nullptr) head_.next_->Unlink();
    return first;
  }

 private:
  T* Element(ListNode* node) const {
    return node == &head_ ? nullptr : static_cast<T*>(node);
  }

  ListNode head_;
};

}  // namespace pinwheel::internal

#endif  // PINWHEEL_LOOP_INTERNAL_LIST_H_
