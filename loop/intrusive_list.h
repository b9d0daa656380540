// An intrusive, circular, doubly linked list. A node leaves its list in
// constant time without knowing the list, and does so when it is destroyed.

#ifndef PINWHEEL_LOOP_INTRUSIVE_LIST_H_
#define PINWHEEL_LOOP_INTRUSIVE_LIST_H_

namespace pinwheel {

class IntrusiveNode {
 public:
  IntrusiveNode() = default;
  IntrusiveNode(const IntrusiveNode&) = delete;
  IntrusiveNode& operator=(const IntrusiveNode&) = delete;
  ~IntrusiveNode() { Unlink(); }

  bool linked() const { return next_ != this; }

  void Unlink() {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    previous_ = next_ = this;
  }

 private:
  template <typename T>
  friend class IntrusiveList;

  IntrusiveNode* previous_ = this;
  IntrusiveNode* next_ = this;
};

// T derives from IntrusiveNode. The list does not own its elements.
template <typename T>
class IntrusiveList {
 public:
  bool empty() const { return !head_.linked(); }

  // Each of these returns null past the end.
  T* front() const { return Element(head_.next_); }
  T* back() const { return Element(head_.previous_); }
  T* After(const IntrusiveNode& node) const { return Element(node.next_); }

  // `node` must not be in a list.
  void PushBack(IntrusiveNode& node) {
    node.previous_ = head_.previous_;
    node.next_ = &head_;
    head_.previous_->next_ = &node;
    head_.previous_ = &node;
  }

  T* PopFront() {
    T* first = front();
    if (first != nullptr) head_.next_->Unlink();
    return first;
  }

 private:
  T* Element(IntrusiveNode* node) const {
    return node == &head_ ? nullptr : static_cast<T*>(node);
  }

  IntrusiveNode head_;
};

}  // namespace pinwheel

#endif  // PINWHEEL_LOOP_INTRUSIVE_LIST_H_
