// An envelope is the record that queues hold: a 16-byte header, directly
// followed by its payload, which is a task or a message. In this library,
// "mail" means envelopes that are delivered through a loop's local queue.

#ifndef PINWHEEL_MAILBOX_ENVELOPE_H_
#define PINWHEEL_MAILBOX_ENVELOPE_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <string_view>
#include <type_traits>
#include <utility>

#include "pinwheel/mailbox/pool.h"

namespace pinwheel::mailbox {

struct Envelope;

// What all envelopes of one kind share. Exactly one of `run`, `drop` and
// `relocate` is called on an envelope, and ends the life of its payload.
struct EnvelopeType {
  void (*run)(Envelope&);
  // The size of the header plus the payload. It is a multiple of 8.
  uint32_t bytes;
  // Whether the envelope counts towards the backlog of the actor that it is
  // addressed to.
  bool counted;
  void (*drop)(Envelope&);
  // Moves the payload to another envelope. Null if copying its bytes is enough.
  void (*relocate)(Envelope& from, Envelope& to);
  std::string_view name;
};

struct Envelope {
  const EnvelopeType* type;
  // The functions of `type` decide what this means. For a message it is the id
  // of the receiving actor.
  uint64_t target;

  void Run() { type->run(*this); }
  void Drop() { type->drop(*this); }

  Envelope& MoveTo(void* memory) {
    auto* moved =
        static_cast<Envelope*>(std::memcpy(memory, this, type->bytes));
    if (type->relocate != nullptr) type->relocate(*this, *moved);
    return *moved;
  }
};

// The largest payload that is built in place.
inline constexpr size_t kMaxInlinePayload = 2000;

// Stores and accesses a T as an envelope's payload. A T that is large or
// over-aligned, or whose move constructor may throw, is allocated separately,
// and the envelope holds a pointer to it.
template <typename T>
class Payload {
  static constexpr bool kInline = sizeof(T) <= kMaxInlinePayload &&
                                  alignof(T) <= alignof(Envelope) &&
                                  std::is_nothrow_move_constructible_v<T>;
  struct Box : Pooled {
    explicit Box(T&& moved) : value(std::move(moved)) {}
    T value;
  };
  using Stored = std::conditional_t<kInline, T, Box*>;

  static Stored& StoredIn(Envelope& envelope) {
    return *std::launder(reinterpret_cast<Stored*>(&envelope + 1));
  }
  static void Relocate(Envelope& from, Envelope& to) {
    ::new (&to + 1) Stored(std::move(StoredIn(from)));
    std::destroy_at(&StoredIn(from));
  }

 public:
  static constexpr uint32_t kBytes =
      sizeof(Envelope) + ((sizeof(Stored) + 7) / 8 * 8);
  static constexpr auto kRelocate =
      std::is_trivially_copyable_v<Stored> ? nullptr : &Relocate;

  // Builds an envelope in the memory that `allocate()` returns. Everything else
  // that can throw happens before that call, so a queue is never left with a
  // partly built envelope.
  template <typename Allocate>
  static Envelope& Build(const EnvelopeType& type, uint64_t target, T&& value,
                         Allocate allocate) {
    if constexpr (kInline) {
      auto* envelope = ::new (allocate()) Envelope{&type, target};
      ::new (envelope + 1) Stored(std::move(value));
      return *envelope;
    } else {
      return Payload<Box*>::Build(type, target, new Box(std::move(value)),
                                  allocate);
    }
  }

  static T& In(Envelope& envelope) {
    if constexpr (kInline) {
      return StoredIn(envelope);
    } else {
      return StoredIn(envelope)->value;
    }
  }

  static void Destroy(Envelope& envelope) {
    if constexpr (kInline) {
      std::destroy_at(&StoredIn(envelope));
    } else {
      delete StoredIn(envelope);
    }
  }

  // A Payload object gives access to an envelope's payload, and destroys the
  // payload when it goes out of scope.
  explicit Payload(Envelope& envelope) : envelope_(envelope) {}
  Payload(const Payload&) = delete;
  Payload& operator=(const Payload&) = delete;
  ~Payload() { Destroy(envelope_); }
  T& operator*() const { return In(envelope_); }

 private:
  Envelope& envelope_;
};

// The type of an envelope that holds a T and runs `run`.
template <typename T>
constexpr EnvelopeType TypeFor(void (*run)(Envelope&), std::string_view name) {
  return {.run = run,
          .bytes = Payload<T>::kBytes,
          .counted = false,
          .drop = &Payload<T>::Destroy,
          .relocate = Payload<T>::kRelocate,
          .name = name};
}

// The type of an envelope that holds a callable, and calls it.
template <typename F>
inline constexpr EnvelopeType kTaskType =
    TypeFor<F>([](Envelope& task) { (*Payload<F>(task))(); }, "task");

}  // namespace pinwheel::mailbox

#endif  // PINWHEEL_MAILBOX_ENVELOPE_H_
